async () => {
  return [
    [100, 25, 9, 1000, -1].sort(),
    ["b", "Z", "é", "a", "_", undefined, null].sort().map(String),
    [
      ["b", 1],
      ["a", 2],
      ["a", 10],
    ].sort(),
  ];
};
