// The server's film of dots, drawn by the clock and not by the frame, so that speed and duration
// are the same at any refresh rate.

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** A function from milliseconds to the dots' places, as x, y, x, y, ... in a unit square. */
function unpack({ start, directions, frame_rate, speed }) {
  const first = new DataView(bytesOf(start).buffer);
  const turns = bytesOf(directions);
  const count = first.byteLength / 4;
  const stride = speed / frame_rate;
  const film = [Float64Array.from({ length: 2 * count }, (_, i) => first.getUint16(2 * i, true) / 65536)];
  for (let offset = 0; offset < turns.length; offset += count) {
    film.push(
      film[film.length - 1].map((place, i) => {
        const angle = (2 * Math.PI * turns[offset + (i >> 1)]) / 256;
        return place + stride * (i % 2 ? Math.sin(angle) : Math.cos(angle));
      }),
    );
  }
  return (ms) => {
    const time = (ms * frame_rate) / 1000;
    const frame = Math.min(Math.floor(time), film.length - 2);
    return film[frame].map((from, i) => {
      const place = from + (time - frame) * (film[frame + 1][i] - from);
      return place - Math.floor(place);
    });
  };
}

function draw(context, places) {
  const size = context.canvas.width;
  const radius = size / 220;
  context.clearRect(0, 0, size, size);
  context.fillStyle = "#fff";
  context.beginPath();
  for (let i = 0; i < places.length; i += 2) {
    const [x, y] = [places[i] * size, places[i + 1] * size];
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fill();
}

const nextFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));
const { ParameterType } = jsPsychModule;

export class DotsPlugin {
  static info = {
    name: "dots",
    version: "1",
    parameters: { dots: { type: ParameterType.OBJECT } },
    data: {
      frames: { type: ParameterType.INT },
      shown_ms: { type: ParameterType.FLOAT },
      longest_frame_ms: { type: ParameterType.FLOAT },
    },
  };

  async trial(display, { dots }) {
    const placesAt = unpack(dots);
    const canvas = display.appendChild(document.createElement("canvas"));
    canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio);
    const context = canvas.getContext("2d");
    const start = await nextFrame(); // which waits while the page is hidden
    let [now, frames, longest] = [start, 0, 0];
    // The dots go at the refresh that is nearest to their end.
    while (now - start + (frames && (now - start) / frames / 2) < dots.duration_ms) {
      draw(context, placesAt(now - start));
      frames += 1;
      const before = now;
      now = await nextFrame();
      longest = Math.max(longest, now - before);
    }
    canvas.remove();
    const rounded = (ms) => Math.round(10 * ms) / 10;
    return { frames, shown_ms: rounded(now - start), longest_frame_ms: rounded(longest) };
  }
}
