// A process that a signal ends writes no coverage.
process.once("SIGUSR2", () => process.exit(0));
