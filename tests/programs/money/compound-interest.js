async () => {
  return [0.035, 0.0425, 0.07].flatMap((rate) =>
    [1, 5, 10, 30].map((years) => 10000 * Math.pow(1 + rate / 12, 12 * years)),
  );
};
