async () => {
  const boss = { team: [] };
  boss.team.push({ boss }, { boss });
  const c = structuredClone(boss);
  return [c !== boss, c.team[0].boss === c, c.team[1].boss === c];
};
