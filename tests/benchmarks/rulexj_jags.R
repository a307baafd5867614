# Rscript rulexj_jags.R MODEL DATA.json ITERATIONS OUT.csv: prints the CPU seconds of sampling.
suppressMessages(library(rjags))
arguments <- commandArgs(trailingOnly = TRUE)
iterations <- as.integer(arguments[3])
given <- jsonlite::fromJSON(arguments[2])
inits <- lapply(1:4, function(chain) c(given$inits, .RNG.name = "base::Mersenne-Twister", .RNG.seed = chain))
model <- suppressWarnings(jags.model(arguments[1], given$data, inits, n.chains = 4, n.adapt = 0, quiet = TRUE))
seconds <- system.time({
  adapt(model, iterations %/% 5, end.adaptation = TRUE, progress.bar = "none")
  watched <- c("trend", "spread", "w_spread", "w_mean", "alpha", "s", "sigma", "w")
  draws <- coda.samples(model, watched, iterations, thin = max(1, iterations %/% 2000), progress.bar = "none")
})
write.csv(as.matrix(draws), arguments[4], row.names = FALSE)
cat(seconds[["user.self"]])
