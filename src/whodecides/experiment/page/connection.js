// Who the participant is, and requests that are repeated until the server has answered.

const TIMEOUT_MS = 15000;
const RETRY_MS = 1000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (b) => b.toString(16).padStart(2, "0")).join("");

function secretOf(id) {
  const key = `whodecides ${location.pathname} ${id}`;
  try {
    if (!localStorage.getItem(key)) localStorage.setItem(key, randomHex(16));
    return localStorage.getItem(key);
  } catch {
    // Where storage is forbidden, the tab's history still outlasts a reload.
    if (!history.state?.[key]) history.replaceState({ [key]: randomHex(16) }, "");
    return history.state[key];
  }
}

/** The id is Prolific's, or `?id=`. Without one, a new id goes into the address for reloads. */
export function identify() {
  const query = new URLSearchParams(location.search);
  if (!query.get("PROLIFIC_PID") && !query.get("id")) {
    query.set("id", `anon-${randomHex(6)}`);
    history.replaceState(null, "", `?${query}`);
  }
  const id = (query.get("PROLIFIC_PID") || query.get("id")).trim();
  return {
    who: { id, secret: secretOf(id) },
    arrival: {
      study_id: query.get("STUDY_ID") || null,
      session_id: query.get("SESSION_ID") || null,
      simulated: Boolean(navigator.webdriver) || query.has("simulated"),
      rehearsal: query.get("simulated"),
      prolific: query.has("PROLIFIC_PID"),
      window: [Math.round(innerWidth), Math.round(innerHeight)],
    },
  };
}

export async function untilItWorks(attempt) {
  const notice = document.getElementById("offline");
  for (;;) {
    try {
      const result = await attempt();
      notice.hidden = true;
      return result;
    } catch {
      notice.hidden = !notice.textContent;
      await pause(RETRY_MS * (0.5 + Math.random())); // so that not everybody returns at once
    }
  }
}

/** The server's answer, which has an `error` if it refused. */
export function request(path, body) {
  return untilItWorks(async () => {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    try {
      const response = await fetch(`api/${path}`, { ...(body && post), signal: abort.signal });
      if (response.status >= 500 || [408, 429].includes(response.status)) throw new Error("again");
      return await response.json();
    } finally {
      clearTimeout(timer);
    }
  });
}
