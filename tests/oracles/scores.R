# Scores: DeLong's intervals and tests, and calibration.

# Models that share part of their noise. Few `digits` make ties.
draw_scores <- function(positives, negatives, gaps, digits = 2) {
  truth <- rep(1:0, c(positives, negatives))
  shared <- rnorm(length(truth), sd = 0.8)
  data.frame(truth, lapply(gaps, function(gap) round(gap * truth + shared + rnorm(length(truth), sd = 0.6), digits)))
}
curve_of <- function(rows, column) roc(rows$truth, rows[[column]], levels = 0:1, direction = "<")

single <- function(name, rows, level = 0.95) {
  curve <- curve_of(rows, "score")
  figures <- ci.auc(curve, level, "delong")[c(2, 1, 3)]
  pins <- list(interval("metrics/auc", "pROC", figures, se = sqrt(pROC::var(curve)), method = "delong"))
  case(paste("auc:", name), "report", rows, list(auc_interval = "delong", confidence = level), pins)
}

single("a dozen of each", draw_scores(12, 15, c(score = 1)))
single("ratings, at 90%", draw_scores(40, 60, c(score = 1.3), 0), 0.9)
single("rare, at 99%", draw_scores(15, 200, c(score = 1.5), 1), 0.99)
single("near 1", draw_scores(20, 20, c(score = 2.8)))
single("under a half", draw_scores(30, 30, c(score = -0.6)))

rivals <- function(name, rows, level = 0.95, ...) {
  models <- names(rows)[-1]
  pairs <- combn(models, 2, simplify = FALSE)
  tests <- lapply(pairs, function(pair) {
    roc.test(curve_of(rows, pair[2]), curve_of(rows, pair[1]), method = "delong", paired = TRUE, conf.level = level)
  })
  holm <- p.adjust(sapply(tests, `[[`, "p.value"), "holm")
  pins <- Map(function(test, place) {
    adjusted <- if (length(pairs) > 1) list(p_holm = holm[place])
    at <- sprintf("comparisons/%d/differences/auc", place - 1)
    do.call(interval, c(list(at, "pROC", c(-diff(test$estimate), test$conf.int), p = test$p.value, method = "delong"), adjusted))
  }, tests, seq_along(tests))
  case(paste("aucs:", name), "compare", rows, list(score = models, confidence = level, ...), pins)
}

rivals("30 of each", draw_scores(30, 30, c(old = 0.8, new = 1.3)))
rivals("ratings, at 90%", draw_scores(45, 80, c(old = 1.2, new = 1), 0), 0.9)
rivals("100 of each, near 1", draw_scores(100, 100, c(old = 2.5, new = 3.2), 1))
rivals("a dozen, on request", draw_scores(12, 14, c(old = 0.7, new = 1.5)), auc_interval = "delong")
rivals("three models", draw_scores(50, 70, c(a = 0.8, b = 1.1, c = 1.4), 1))

# `slope` and `shift` are the true calibration line. A few `flipped` truths make the sandwich variance the larger.
calibration <- function(name, total, slope, shift, flipped = 0, is_large = FALSE) {
  score <- pmin(0.99, pmax(0.01, round(plogis(rnorm(total, -0.6, 1.5)), 2)))
  rows <- data.frame(truth = abs(rbinom(total, 1, plogis(shift + slope * qlogis(score))) - rbinom(total, 1, flipped)), score)
  # Equal rows become one with a count.
  counted <- aggregate(list(count = rep(1, total)), rows, sum)
  validated <- val.prob(rows$score, rows$truth, pl = FALSE)
  fitted <- function(key, formula) {
    fit <- glm(formula, binomial, rows, control = list(epsilon = 1e-14))
    last <- length(coef(fit))
    se <- sqrt(max(vcov(fit)[last, last], sandwich(fit)[last, last]))
    at <- paste0("metrics/calibration_", key)
    if (is_large) {
      return(near(at, "stats, sandwich", c(coef(fit)[last], confint.default(fit)[last, ]), se = se))
    }
    pin(at, "stats, sandwich", value = coef(fit)[last], se = se)
  }
  area <- ci.auc(curve_of(rows, "score"))[c(2, 1, 3)]
  pins <- list(
    fitted("slope", truth ~ qlogis(score)), fitted("intercept", truth ~ offset(qlogis(score))),
    pin("metrics/brier", "rms", value = validated["Brier"]),
    if (is_large) near("metrics/auc", "pROC", area) else pin("metrics/auc", "pROC", value = area[1])
  )
  case(paste("calibration:", name), "report", counted, list(confidence = 0.95), pins)
}

calibration("few", 60, 1, 0)
calibration("too extreme", 300, 0.6, 0)
calibration("too high", 300, 1, -0.8)
calibration("wrong shape", 400, 2.5, 0, flipped = 0.08)
calibration("many", 3000, 1, 0, is_large = TRUE)
