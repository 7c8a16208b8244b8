async () => {
  const modes = ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"];
  return modes.map((roundingMode) =>
    [2.125, -2.125, 2.135, 0.001, -0.001].map((tax) =>
      tax.toLocaleString("en", { maximumFractionDigits: 2, roundingMode }),
    ),
  );
};
