async () => {
  const staff = ["ops", "hr", "ops", "it", "hr", "it", "ops", "hr"].map((team, id) => ({ team, id }));
  return staff.sort((a, b) => (a.team > b.team ? 1 : -1)).map((s) => s.id);
};
