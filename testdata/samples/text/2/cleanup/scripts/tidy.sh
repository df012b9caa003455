#!/bin/sh
# Copies standard input to standard output without carriage returns, trailing
# spaces or repeated blank lines.
exec awk '
  { sub(/[ \t\r]+$/, "") }
  $0 == "" { gap = started; next }
  { if (gap) print ""; print; gap = 0; started = 1 }
'
