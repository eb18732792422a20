# Progress as messages: a bar for someone who watches, and elsewhere a line per tenth.

patience <- 2 # seconds of work before anything is shown
bar_width <- 30

new_progress <- function(quiet) {
  began <- proc.time()[["elapsed"]]
  watched <- interactive() || isatty(stderr())
  shown <- ""
  overwrite <- function(line, end = "") {
    message("\r", formatC(line, width = -nchar(shown)), end, appendLF = FALSE)
  }
  show <- function(job, fraction, waiting = NULL) {
    percent <- if (watched) floor(100 * fraction) else 10 * floor(10 * fraction)
    bar <- strrep("#", (percent * bar_width) %/% 100)
    line <- sprintf("%s [%-*s] %3d%%", job, bar_width, bar, percent)
    line <- if (is.null(waiting)) line else paste0(job, ": ", waiting)
    if (!quiet && line != shown && proc.time()[["elapsed"]] - began >= patience) {
      if (watched) overwrite(line) else message(line)
      shown <<- line
    }
  }
  list(show = show, close = function() if (watched && nzchar(shown)) overwrite("", "\r"))
}
