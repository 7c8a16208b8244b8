async () => {
  return ["Straße", "İpek", "ΟΔΟΣ", "ǆuro", "o'brien"].map((n) => [
    n.toUpperCase(),
    n.toLowerCase(),
    n.replace(/\b\w/g, (c) => c.toUpperCase()),
  ]);
};
