# RulEx-J by nlminb from 50 random starts, within the paper's bounds.
# Usage: Rscript rulexj_nlminb.R trials.csv exemplars.csv results.csv
paths <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(paths[1])
exemplars <- read.csv(paths[2])
cues <- paste0("cue", 1:4)
learned <- as.matrix(exemplars[cues])
criterion <- exemplars$criterion
lower <- c(0.00001, 0, rep(0, 5))
upper <- c(0.99999, 0.5, rep(100, 5))

fit_person <- function(rows) {
  probes <- as.matrix(rows[cues])
  x <- cbind(1, probes)
  judgment <- rows$judgment
  distance <- probes %*% t(1 - learned) + (1 - probes) %*% t(learned)
  distance <- distance - apply(distance, 1, min)
  sums <- cbind(criterion, 1)
  rss <- function(p) {
    memory <- p[2]^distance %*% sums
    sum((judgment - p[1] * x %*% p[3:7] - (1 - p[1]) * memory[, 1] / memory[, 2])^2)
  }
  min(replicate(50, nlminb(runif(7, lower, upper), rss, lower = lower, upper = upper)$objective))
}

set.seed(1)
people <- split(trials, trials$participant)
seconds <- sum(system.time(rss <- sapply(people, fit_person))[1:2])
write.csv(data.frame(participant = names(people), rss, seconds), paths[3], row.names = FALSE)
