async () => {
  const lots = [
    { qty: 10, cost: 2.15 },
    { qty: 5, cost: 2.4 },
    { qty: 20, cost: 1.95 },
  ];
  let need = 18,
    cost = 0;
  while (need) {
    const lot = lots[0],
      n = Math.min(need, lot.qty);
    cost += n * lot.cost;
    need -= n;
    if (!(lot.qty -= n)) lots.shift();
  }
  return { cost, lots };
};
