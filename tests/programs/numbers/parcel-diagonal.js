async () => {
  return [
    [30, 20, 10],
    [12.5, 7.25, 3.1],
    [0.4, 0.3, 1.2],
    [101, 57, 33],
  ].map((box) => [Math.hypot(...box), Math.cbrt(box[0] * box[1] * box[2])]);
};
