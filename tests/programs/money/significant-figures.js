async () => {
  return [1250, 0.000012345, 98765432.1, 2.5, 0].map((r) => [
    r.toPrecision(1),
    r.toPrecision(2),
    r.toExponential(1),
    r.toExponential(),
    r.toPrecision(21),
  ]);
};
