async () => {
  const tried = [];
  search: for (const day of ["mon", "tue"])
    for (const hour of [9, 10, 11]) {
      tried.push(day + hour);
      if (day === "mon" && hour === 10) continue search;
      if (hour === 10) break search;
    }
  return tried;
};
