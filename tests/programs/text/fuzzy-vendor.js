async () => {
  const distance = (a, b) =>
    [...a]
      .reduce(
        (row, c, i) =>
          [...b].reduce((next, d, j) => [...next, Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (c !== d))], [i + 1]),
        [...Array(b.length + 1).keys()],
      )
      .at(-1);
  return ["Initech", "Intech", "Globex"].map((v) => distance(v, "Initek"));
};
