async () => {
  const s = "Great 😀 job",
    cut = s.slice(0, 7);
  return [s.length, [...s].length, cut.isWellFormed(), cut.toWellFormed(), JSON.stringify(cut), s.codePointAt(6)];
};
