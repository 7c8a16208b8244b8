async () => {
  const bands = [
    [11600, 0.1],
    [47150, 0.12],
    [100525, 0.22],
    [Infinity, 0.24],
  ];
  return [9000, 52000.5, 180000].map((pay) =>
    bands.reduce((tax, [top, rate], i) => tax + Math.max(0, Math.min(pay, top) - (bands[i - 1]?.[0] ?? 0)) * rate, 0),
  );
};
