async () => {
  return [30, 10, 50, 20, 40].sort((a, b) => a > b);
};
