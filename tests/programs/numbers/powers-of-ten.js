async () => {
  return Array.from({ length: 41 }, (_, i) => 10 ** (i - 15));
};
