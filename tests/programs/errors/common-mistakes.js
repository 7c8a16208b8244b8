async () => {
  const worker = {};
  return [
    () => worker.boss.name,
    () => [].reduce((a, b) => a + b),
    () => (1).toFixed(101),
    () => "-".repeat(-1),
    () => new Date("n/a").toISOString(),
    () => BigInt(1.5),
    () => BigInt("1.5"),
    () => 1n + 1,
    () => decodeURIComponent("50%"),
    () => new RegExp("("),
    () => missing,
    () => new Array(2.5),
    () => JSON.stringify(1n),
  ].map((f) => {
    try {
      return f();
    } catch (e) {
      return e.name;
    }
  });
};
