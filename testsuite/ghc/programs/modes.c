// The C half of Modes.hs.
long leaf(long n) { return n + 1; }
long relay(long (*callback)(long), long n) { return callback(n) + 1; }
