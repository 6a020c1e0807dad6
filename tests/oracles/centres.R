# Centres, pooled with random effects. Each centre's own figures come from R too.

draw_centre <- function(name, total, gap, shift) {
  truth <- rbinom(total, 1, 0.35)
  risk <- plogis(shift - 0.6 + gap * (rnorm(total, gap * truth) - gap / 2))
  data.frame(site = name, truth, score = pmin(0.99, pmax(0.01, round(risk, 2))))
}

pooled <- function(key, values, variances, back, level) {
  # By default metafor stops at a step of 1e-5, which is too early to compare to six digits.
  fit <- rma(values, variances, test = "knha", level = 100 * level, control = list(threshold = 1e-12, maxiter = 1000))
  found <- predict(fit, transf = back)
  interval(
    paste0("pooled/", key), "metafor", c(found$pred, found$ci.lb, found$ci.ub),
    prediction_low = found$pi.lb, prediction_high = found$pi.ub, tau2 = fit$tau2, centres = fit$k
  )
}

area <- function(rows) {
  positives <- rows$score[rows$truth == 1]
  negatives <- rows$score[rows$truth == 0]
  # Classes that do not overlap are taken as if one pair of cases had tied.
  if (min(positives) > max(negatives)) {
    positives[which.min(positives)] <- negatives[which.max(negatives)] <- (min(positives) + max(negatives)) / 2
  }
  curve <- roc(cases = positives, controls = negatives, direction = "<")
  value <- as.numeric(auc(curve))
  c(qlogis(value), pROC::var(curve) / (value * (1 - value))^2)
}

slope <- function(rows) {
  fit <- glm(truth ~ qlogis(score), binomial, rows, control = list(epsilon = 1e-14))
  c(coef(fit)[2], max(vcov(fit)[2, 2], sandwich(fit)[2, 2]))
}

# A centre with no events gets one more case: half an event, at a risk of one half.
observed_expected <- function(rows) {
  added <- !any(rows$truth == 1)
  events <- sum(rows$truth) + added / 2
  c(log(events / (sum(rows$score) + added / 2)), (1 - events / (nrow(rows) + added)) / events)
}

share_right <- function(rows, class) {
  own <- rows[rows$truth == class, ]
  unlist(escalc("PLO", xi = sum((own$score >= 0.5) == class), ni = nrow(own))[c("yi", "vi")])
}

centres <- function(name, each, level = 0.95) {
  with_events <- Filter(function(rows) any(rows$truth == 1), each)
  overlapping <- Filter(function(rows) min(rows$score[rows$truth == 1]) < max(rows$score[rows$truth == 0]), with_events)
  pool <- function(key, among, measure, back, ...) {
    found <- sapply(among, measure, ...)
    pooled(key, found[1, ], found[2, ], back, level)
  }
  pins <- list(
    pool("auc", with_events, area, plogis), pool("calibration_slope", overlapping, slope, identity),
    pool("observed_expected", each, observed_expected, exp),
    pool("sensitivity", with_events, share_right, plogis, 1), pool("specificity", each, share_right, plogis, 0)
  )
  rows <- do.call(rbind, each)
  counted <- aggregate(list(count = rep(1, nrow(rows))), rows, sum)
  case(paste("centres:", name), "report", counted, list(centre = "site", confidence = level), pins)
}

draw_centres <- function(number, spread) {
  sizes <- sample(50:130, number)
  Map(draw_centre, LETTERS[seq_len(number)], sizes, rnorm(number, 1.4, spread), rnorm(number, 0, 2 * spread))
}

centres("three", draw_centres(3, 0.3))
centres("five alike, at 90%", draw_centres(5, 0), 0.9)
centres("eight unlike, at 99%", draw_centres(8, 0.35), 0.99)
faultless <- data.frame(site = "Y", truth = rep(1:0, c(8, 12)), score = c(60 + 1:8, 20 + 1:12) / 100)
eventless <- data.frame(site = "Z", truth = 0, score = round(runif(30, 0.02, 0.6), 2))
centres("one faultless, one without events", c(draw_centres(4, 0.2), list(faultless, eventless)))
