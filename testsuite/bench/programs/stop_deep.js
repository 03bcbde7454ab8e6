// Calls umask over and over, under as many calls of down as its argument says.
function down(n) {
  while (n <= 1) process.umask(0);
  return down(n - 1) + 1;
}
down(Number(process.argv[2]));
