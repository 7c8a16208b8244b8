async () => {
  return ["4242 4242 4242 4242", "4242-4242-4242-4241"].map((card) => [
    card.replace(/\d(?=.{4})/g, "*"),
    [...card.replace(/\D/g, "")].reverse().reduce((s, d, i) => s + (i % 2 ? d * 2 - (d > 4 ? 9 : 0) : +d), 0) % 10 ===
      0,
  ]);
};
