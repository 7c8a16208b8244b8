async () => {
  const stages = ["lead", "demo", "quote", "won"];
  return [
    stages.with(-1, "lost"),
    stages.toSpliced(1, 1, "call", "trial"),
    stages.toReversed(),
    stages.findLast((s) => s.length === 4),
    stages.findLastIndex((s) => s === "x"),
    stages.at(-2),
  ];
};
