# Tables of counts: proportions, ratios, kappa, and differences between two tests.

# In the order tp, fn, fp, tn.
draw_table <- function(positives, negatives, sensitivity, specificity) {
  tp <- rbinom(1, positives, sensitivity)
  tn <- rbinom(1, negatives, specificity)
  c(tp, positives - tp, negatives - tn, tn)
}
as_rows <- function(cells) data.frame(truth = c(1, 1, 0, 0), prediction = c(1, 0, 1, 0), count = cells)

# ratesci's defaults add corrections that the published intervals do not have.
score_interval <- function(x1, n1, x2, n2, contrast, level) {
  found <- scoreci(x1, n1, x2, n2, contrast = contrast, level = level, skew = FALSE, bcf = FALSE, or_bias = FALSE, precis = 10)
  found$estimates[1, c("lower", "upper")]
}

proportions <- c(
  sensitivity = "se", specificity = "sp", ppv = "pv.pos", npv = "pv.neg", accuracy = "diag.ac",
  prevalence = "tp", positive_rate = "ap", fpr = "p.tpdn", fnr = "p.tndp"
)
ratios <- c(lr_positive = "lr.pos", lr_negative = "lr.neg", diagnostic_odds_ratio = "diag.or")

two_by_two <- function(name, cells, method = "wilson", level = 0.95) {
  found <- epi.tests(cells[c(1, 3, 2, 4)], method = method, conf.level = level)$detail
  from_epir <- function(key, statistic, method) {
    interval(paste0("metrics/", key), "epiR", found[found$statistic == statistic, -1], method = method)
  }
  pins <- unname(Map(from_epir, names(proportions), proportions, method))
  positives <- sum(cells[1:2])
  negatives <- sum(cells[3:4])
  if (min(cells) > 0 && min(positives, negatives) >= 40) {
    pins <- c(pins, unname(Map(from_epir, names(ratios), ratios, "log")))
  } else {
    values <- setNames(found$est[match(ratios, found$statistic)], names(ratios))
    koopman <- function(key, x, y) {
      bounds <- score_interval(x, positives, y, negatives, "RR", level)
      interval(paste0("metrics/", key), "ratesci", c(values[key], bounds), method = "koopman")
    }
    odds <- c(values["diagnostic_odds_ratio"], score_interval(cells[1], positives, cells[3], negatives, "OR", level))
    pins <- c(pins, list(
      koopman("lr_positive", cells[1], cells[3]), koopman("lr_negative", cells[2], cells[4]),
      interval("metrics/diagnostic_odds_ratio", "ratesci", odds, method = "cornfield")
    ))
  }
  case(paste("table:", name), "report", as_rows(cells), list(proportion_interval = method, confidence = level), pins)
}

two_by_two("hundreds", draw_table(120, 380, 0.85, 0.9))
two_by_two("hundreds, exact", draw_table(150, 200, 0.7, 0.8), "exact")
two_by_two("40 of each, at 90%", draw_table(40, 40, 0.75, 0.75), level = 0.9)
two_by_two("screening, at 99%", draw_table(300, 2e5, 0.8, 0.995), level = 0.99)
two_by_two("screening, exact", draw_table(60, 5e4, 0.9, 0.98), "exact")
two_by_two("worse than chance", draw_table(80, 90, 0.3, 0.4))
two_by_two("39 positives", draw_table(39, 500, 0.8, 0.9))
two_by_two("a dozen of each", draw_table(12, 14, 0.7, 0.7))
two_by_two("a dozen of each, exact at 99%", draw_table(11, 13, 0.6, 0.7), "exact", 0.99)
two_by_two("no miss", draw_table(25, 60, 1, 0.8))
two_by_two("no false alarm, exact", draw_table(70, 45, 0.7, 1), "exact")
two_by_two("no error, at 90%", draw_table(10, 15, 1, 1), level = 0.9)
two_by_two("no hit", draw_table(15, 100, 0, 0.9))

# Rows are the truth. `lean` moves the answers up.
draw_grades <- function(grades, total, noise, lean = 0) {
  truth <- sample(grades, total, TRUE, prob = grades:1 + 2)
  table(truth = factor(truth), prediction = factor(pmin(grades, pmax(1, round(truth + rnorm(total, lean, noise))))))
}

graded <- function(name, counts, kappa_pin) {
  bounds <- function(power, row) cohen.kappa(unclass(counts), w.exp = power)$confid[row, c(2, 1, 3)]
  pins <- list(kappa_pin("metrics/kappa", "psych", bounds(2, 1)))
  options <- list(agreement = TRUE, positive = "2")
  if (nrow(counts) > 2) {
    options <- list(ordinal = rownames(counts))
    recall <- function(k) {
      found <- suppressWarnings(prop.test(counts[k, k], sum(counts[k, ]), correct = FALSE))
      interval(sprintf("per_class/%d/sensitivity", k), "stats", c(found$estimate, found$conf.int))
    }
    pins <- c(pins, lapply(seq_len(nrow(counts)), recall), list(
      kappa_pin("metrics/weighted_kappa", "psych", bounds(2, 2)), kappa_pin("metrics/linear_kappa", "psych", bounds(1, 2))
    ))
  }
  sides <- matrix(c(0, sum(counts[lower.tri(counts)]), sum(counts[upper.tri(counts)]), 0), 2)
  pins <- c(pins, list(pin("lean", "stats", p = mcnemar.test(sides, correct = FALSE)$p.value)))
  case(paste("grades:", name), "report", as.data.frame(counts, responseName = "count"), options, pins)
}

value_only <- function(at, from, figures) pin(at, from, value = figures[1])
graded("two, few", draw_grades(2, 60, 0.6), value_only)
graded("four, few", draw_grades(4, 90, 0.7, 0.2), value_only)
graded("two, many", draw_grades(2, 2000, 0.5), near)
graded("three, many", draw_grades(3, 2000, 0.6), near)
graded("five, many", draw_grades(5, 3000, 0.9, 0.1), near)

# Each class's cases that both tests, the first alone, the second alone, and neither get right.
paired <- function(name, positives, negatives, level = 0.95) {
  rows <- data.frame(
    truth = rep(1:0, each = 4), old = c(1, 1, 0, 0, 0, 0, 1, 1), new = c(1, 0, 1, 0, 0, 1, 0, 1),
    count = c(positives, negatives)
  )
  tango <- function(key, cells) {
    bounds <- scoreci.mp(cells[2], cells[3], sum(cells), level)$conf.int
    # R has no p where no pair disagrees.
    p <- if (cells[2] + cells[3]) list(p = mcnemar.test(matrix(cells, 2), correct = FALSE)$p.value)
    figures <- c((cells[3] - cells[2]) / sum(cells), bounds)
    do.call(interval, c(list(paste0("comparisons/0/differences/", key), "PropCIs", figures, method = "tango"), p))
  }
  nam <- function(key, cells) {
    found <- scorepairci(cells[c(1, 3, 2, 4)], level, "RR", bcf = FALSE, skew = FALSE, precis = 10)$estimates
    interval(paste0("comparisons/0/ratios/", key), "ratesci", found[1, c("est", "lower", "upper")], method = "nam")
  }
  pins <- list(
    tango("sensitivity", positives), tango("specificity", negatives), tango("accuracy", positives + negatives),
    nam("sensitivity", positives), nam("specificity", negatives)
  )
  case(paste("paired:", name), "compare", rows, list(prediction = c("old", "new"), count = "count", confidence = level), pins)
}

draw_pairs <- function(total, ...) as.numeric(rmultinom(1, total, c(...)))
paired("hundreds", draw_pairs(150, 70, 5, 15, 10), draw_pairs(400, 80, 9, 5, 6))
paired("thousands, at 99%", draw_pairs(2000, 80, 5, 6, 9), draw_pairs(3e4, 97, 1, 1, 1), 0.99)
paired("a score, at 90%", draw_pairs(21, 10, 30, 5, 55), draw_pairs(25, 50, 20, 20, 10), 0.9)
paired("changes one way", draw_pairs(12, 6, 0, 4, 0), draw_pairs(15, 0, 4, 0, 6))
paired("no change in one class", draw_pairs(10, 1, 0, 0, 0), draw_pairs(40, 70, 10, 10, 10))

unpaired <- function(name, old, new, level = 0.95) {
  koopman <- function(key, right, class) {
    bounds <- riskscoreci(new[right], sum(new[class]), old[right], sum(old[class]), level)$conf.int
    ratio <- new[right] / sum(new[class]) / (old[right] / sum(old[class]))
    interval(paste0("comparisons/0/ratios/", key), "PropCIs", c(ratio, bounds), method = "koopman")
  }
  pins <- list(koopman("sensitivity", 1, 1:2), koopman("specificity", 4, 3:4))
  case(paste("unpaired:", name), "compare", list(old = as_rows(old), new = as_rows(new)), list(confidence = level), pins)
}

unpaired("hundreds", draw_table(80, 300, 0.6, 0.9), draw_table(140, 250, 0.8, 0.85))
unpaired("a dozen, at 90%", draw_table(12, 20, 0.5, 0.7), draw_table(10, 17, 0.7, 0.6), 0.9)
