async () => {
  const sales = [];
  return [
    Math.max(...sales),
    Math.min(...sales),
    0 / sales.length,
    Math.max(1, undefined),
    null + 1,
    "5" * "2",
    "5" + 2,
  ].map(String);
};
