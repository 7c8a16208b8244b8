async () => {
  const { workers } = await codemode.list_workers({ limit: 3000 });
  const groups = new Map();
  for (const { department, location, salary, status } of workers) {
    const key = `${department}/${location}`;
    const group = groups.get(key) ?? { key, salaries: [], leavers: 0 };
    group.salaries.push(salary);
    if (status !== "ACTIVE") group.leavers++;
    groups.set(key, group);
  }
  const rows = [...groups.values()].map(({ salaries, ...group }) => {
    salaries.sort((a, b) => a - b);
    const total = salaries.reduce((sum, salary) => sum + salary, 0);
    return { ...group, median: salaries[salaries.length >> 1], mean: Math.round(total / salaries.length) };
  });
  return { groups: rows.length, top: rows.sort((a, b) => b.median - a.median || a.mean - b.mean).slice(0, 5) };
}
