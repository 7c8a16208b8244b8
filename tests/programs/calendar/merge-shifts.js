async () => {
  const at = (t) => new Date(`2024-05-06T${t}`),
    merged = [];
  for (const [from, to] of [
    ["13:00", "24:00"],
    ["08:00", "10:30"],
    ["10:00", "12:00"],
  ]
    .map((s) => s.map(at))
    .sort((a, b) => a[0] - b[0])) {
    if (merged.at(-1)?.[1] >= from) merged.at(-1)[1] = to;
    else merged.push([from, to]);
  }
  return merged.flat().map((d) => d.toISOString());
};
