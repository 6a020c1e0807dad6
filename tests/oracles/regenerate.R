# Simulates data, analyses them in R, and writes both to pins.json, which tests/test_r_pins.py reads.
# Run from this folder: Rscript regenerate.R
# MRMCaov and ratesci come from CRAN or their authors' repositories. conda-forge has the others, as r-NAME.
packages <- c("epiR", "metafor", "MRMCaov", "pROC", "PropCIs", "psych", "ratesci", "rms", "sandwich", "survey")
for (package in packages) suppressPackageStartupMessages(library(package, character.only = TRUE))

# `at` is a path into the JSON report, and the other arguments are the figures there, under the report's names.
pin <- function(at, from, ...) list(at = at, from = from, equal = lapply(list(...), unname))

# `figures` are an estimate and its bounds.
interval <- function(at, from, figures, ...) {
  figures <- as.numeric(unlist(figures))
  pin(at, from, value = figures[1], low = figures[2], high = figures[3], ...)
}

# Where reportgen's interval is its own adaptation, it must come close to R's in a large sample.
near <- function(at, from, figures, ...) {
  figures <- as.numeric(unlist(figures))
  c(pin(at, from, value = figures[1], ...), list(near = list(low = figures[2], high = figures[3])))
}

cases <- list()
# `data` is a data frame, or a named list of them for models that share no cases.
case <- function(name, command, data, options, pins) {
  cases[[length(cases) + 1]] <<- list(name = name, command = command, data = data, options = options, pins = pins)
}

for (topic in c("tables.R", "scores.R", "designs.R", "readers.R", "centres.R")) {
  set.seed(2027)
  source(topic, local = new.env())
}

as_json <- function(value) {
  jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(12), na = "null", dataframe = "columns")
}
versions <- c(list(R = format(getRversion())), sapply(packages, packageDescription, fields = "Version"))
# One case to a line, so that a change shows which case moved.
lines <- paste(sapply(cases, as_json), collapse = ",\n")
writeLines(sprintf('{"simulated":true,"versions":%s,"cases":[\n%s\n]}', as_json(versions), lines), "pins.json")
