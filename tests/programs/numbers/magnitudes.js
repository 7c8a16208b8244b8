async () => {
  return [1, 999, 1000, 1024, 1048576, 1e9, 1e15].map((bytes) => [
    Math.log10(bytes),
    Math.log2(bytes),
    Math.floor(Math.log(bytes) / Math.log(1000)),
  ]);
};
