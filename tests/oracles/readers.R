# Readers who each rate every case in two arms, from 1 to 5. A rating of 3 or more is positive.

# `shared` is the spread of what a case does to all its readers alike.
draw_ratings <- function(readers, truth, subject, shared) {
  total <- length(truth)
  rows <- expand.grid(case = seq_len(total), reader = seq_len(readers), arm = 1:2)
  rows$truth <- truth[rows$case]
  rows$person <- subject[rows$case]
  skill <- 1 + 0.4 * rows$arm + rnorm(readers, 0, 0.3)[rows$reader]
  of_the_case <- rnorm(total)[rows$case] + rnorm(2 * total, 0, 0.7)[rows$case + total * (rows$arm - 1)]
  rows$rating <- pmin(5, pmax(1, round(2 + rows$truth * skill + shared * of_the_case + rnorm(nrow(rows), 0, 0.7))))
  rows$called <- as.numeric(rows$rating >= 3)
  rows
}

study <- function(name, readers, truth, subject = seq_along(truth), shared = 0.8, level = 0.95) {
  # mrmc() looks for its data in the global environment.
  ratings <<- draw_ratings(readers, truth, subject, shared)
  fits <- list(
    auc = mrmc(empirical_auc(truth, rating), arm, reader, person, data = ratings),
    sensitivity = mrmc(binary_sens(truth, called), arm, reader, person, data = ratings),
    specificity = mrmc(binary_spec(truth, called), arm, reader, person, data = ratings)
  )
  pins <- Map(function(key, fit) {
    found <- summary(fit, conf.level = level)
    # reportgen keeps a bound within the scale.
    mean_of <- function(model, arm) {
      at <- sprintf("models/%s/metrics/%s", model, key)
      figures <- c(found$test_means$Estimate[arm], pmin(1, pmax(0, found$test_means$CI[arm, ])))
      interval(at, "MRMCaov", figures)
    }
    # MRMCaov takes the second arm from the first.
    gain <- pmin(1, pmax(-1, -c(found$test_diffs$Estimate, rev(found$test_diffs$CI))))
    at <- paste0("comparisons/0/differences/", key)
    list(mean_of("old", 1), mean_of("new", 2), interval(at, "MRMCaov", gain, p = found$test_diffs$`p-value`))
  }, names(fits), fits)
  first <- ratings$arm == 1
  rows <- cbind(ratings[first, c("case", "person", "reader", "truth")], old = ratings$rating[first], new = ratings$rating[!first])
  options <- list(score = c("old", "new"), threshold = "3", reader = "reader", subject = "person", confidence = level)
  case(paste("readers:", name), "compare", rows, options, unlist(unname(pins), recursive = FALSE))
}

study("four", 4, rep(1:0, c(12, 18)))
study("two, at 90%", 2, rep(1:0, c(12, 12)), level = 0.9)
study("unrelated", 3, rep(1:0, c(10, 16)), shared = 0)
study("subjects", 4, rbinom(28, 1, 0.45), rep(1:14, rep(c(1, 3), 7)))
study("seven, at 99%", 7, rep(1:0, c(20, 25)), level = 0.99)
