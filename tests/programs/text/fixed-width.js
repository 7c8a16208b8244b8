async () => {
  return [
    ["Ada", 1200.5],
    ["Bartholomew", 87],
    ["李", -3],
  ].map(([n, p], i) => String(i).padStart(4, "0") + n.slice(0, 8).padEnd(10, ". ") + p.toFixed(2).padStart(9));
};
