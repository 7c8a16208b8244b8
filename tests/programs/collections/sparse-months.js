async () => {
  const months = new Array(6);
  months[1] = 4;
  months[4] = 9;
  return [
    months.join("|"),
    months.flat(),
    Object.keys(months),
    months.includes(undefined),
    months.indexOf(undefined),
    Array.from(months, (n) => n ?? 0),
  ];
};
