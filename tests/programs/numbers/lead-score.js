async () => {
  return [-3.2, -0.75, 0.1, 1.4, 2.9].map((x) => ({ chance: 1 / (1 + Math.exp(-x)), damped: Math.tanh(x) }));
};
