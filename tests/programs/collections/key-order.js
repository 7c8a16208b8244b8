async () => {
  const totals = {};
  for (const key of ["west", "2024", "007", "10", "-1", "1.5", "2", "4294967294", "4294967295"])
    totals[key] = key.length;
  return Object.keys(totals);
};
