# Sampling weights and repeated subjects. reportgen steadies each design effect with imagined cases and never lets it
# fall below that of independent rows, so its intervals only come near to the survey package's.

draw_rows <- function(subjects, most_rows) {
  sizes <- sample(most_rows, subjects, TRUE)
  subject <- rep(seq_len(subjects), sizes)
  truth <- rbinom(subjects, 1, 0.4)[subject]
  signal <- 1.6 * truth + rnorm(subjects, sd = 0.8)[subject] + rnorm(length(subject), sd = 0.6)
  score <- pmin(0.99, pmax(0.01, round(plogis(1.6 * (signal - 0.8) - 0.4), 2)))
  data.frame(truth, score, person = subject, w = sample(c(1, 2.5, 6), subjects, TRUE)[subject])
}

surveyed <- function(name, rows, options, is_large) {
  given <- rows[c("truth", "score", unlist(options))]
  rows$called <- as.numeric(rows$score >= 0.5)
  rows$right <- as.numeric(rows$called == rows$truth)
  design <- svydesign(
    ids = if (is.null(options$subject)) ~1 else ~person, data = rows,
    weights = if (is.null(options$weight)) rep(1, nrow(rows)) else rows$w
  )
  pinned <- function(key, value, bounds) {
    at <- paste0("metrics/", key)
    if (is_large) near(at, "survey", c(value, bounds)) else pin(at, "survey", value = as.numeric(value))
  }
  share <- function(key, among) {
    found <- svyciprop(~right, design[among, ], method = "wilson")
    pinned(key, as.numeric(found), confint(found))
  }
  fitted <- function(key, formula) {
    fit <- svyglm(formula, design, family = quasibinomial, control = list(epsilon = 1e-14))
    pinned(key, tail(coef(fit), 1), tail(confint(fit), 1))
  }
  brier <- svymean(~ I((score - truth)^2), design)
  pins <- list(
    share("sensitivity", rows$truth == 1), share("specificity", rows$truth == 0), share("ppv", rows$called == 1),
    share("npv", rows$called == 0), share("accuracy", rows$truth >= 0), pinned("brier", coef(brier), confint(brier)),
    fitted("calibration_slope", truth ~ qlogis(score)), fitted("calibration_intercept", truth ~ offset(qlogis(score)))
  )
  case(paste("design:", name), "report", given, options, pins)
}

surveyed("weights, few", draw_rows(60, 1), list(weight = "w"), FALSE)
surveyed("weights and subjects, few", draw_rows(30, 4), list(weight = "w", subject = "person"), FALSE)
surveyed("weights, many", draw_rows(1200, 1), list(weight = "w"), TRUE)
surveyed("subjects, many", draw_rows(600, 4), list(subject = "person"), TRUE)
surveyed("weights and subjects, many", draw_rows(600, 4), list(weight = "w", subject = "person"), TRUE)
