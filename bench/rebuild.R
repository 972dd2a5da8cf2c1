# The embedding and DBSCAN of a state model, timed in CPU seconds. Writes the clusters for Weka.
# Usage: Rscript rebuild.R VALUES ARFF, with VALUES as for rebuild.c.
paths <- commandArgs(trailingOnly = TRUE)
values <- matrix(readBin(paths[1], "double", file.size(paths[1]) / 4, size = 4), ncol = 20, byrow = TRUE)
invisible(lapply(c("MASS", "dbscan"), loadNamespace))

took <- system.time({
  scaled <- scale(values)
  # Its own start, classical scaling, gives the same points in cubic time.
  map <- MASS::sammon(dist(scaled), prcomp(scaled)$x[, 1:3], k = 3, trace = FALSE)
  radius <- quantile(dbscan::kNNdist(map$points, 15), 0.75)
  clusters <- dbscan::dbscan(map$points, radius, minPts = 16)$cluster
})
cat("seconds", took[["user.self"]] + took[["sys.self"]], "\nstress", map$stress, "\n")

writeLines(c(
  "@relation steps", sprintf("@attribute f%d numeric", 1:20),
  sprintf("@attribute state {%s}", paste(0:max(clusters), collapse = ",")), "@data",
  apply(cbind(values, clusters)[clusters > 0, ], 1, paste, collapse = ",")
), paths[2])
