# Writes r_terms.csv: what R's terms() makes of some formulas. Rscript r_terms.R > r_terms.csv
set.seed(1)
part <- function(depth) {
  if (depth == 0 || runif(1) < 0.2) return(sample(letters[1:4], 1))
  operator <- sample(c("+", "+", "-", "*", ":", "/", "^"), 1)
  text <- paste(part(depth - 1), operator, part(depth - 1))
  if (operator == "^") text <- sprintf("(a + b + %s)^%d", sample(c("c", "c:d", "c + d"), 1), sample(2:3, 1))
  if (operator == "^" || runif(1) < 0.6) paste0("(", text, ")") else text
}
ends <- sample(c("", "", "", " - 1", " + 0", " + 1", " - 0", " - 1 + 1"), 200, replace = TRUE)
texts <- c("a*b - b:a", "(a+b)*(a+b)", "(a+b+c)^2", "a/b/c", "-1 + a", "0 + a:b", "a - (b - 1)",
           paste0("d + ", replicate(200, part(3)), ends))
found <- lapply(texts, function(text) terms(as.formula(paste("y ~", text))))
write.csv(row.names = FALSE, data.frame(
  formula = texts, intercept = sapply(found, attr, "intercept"),
  terms = sapply(found, function(each) paste(attr(each, "term.labels"), collapse = " "))))
