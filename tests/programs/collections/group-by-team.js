async () => {
  const staff = [{ n: "Ada", team: "it" }, { n: "Bo" }, { n: "Cy", team: "it" }, { n: "Di", team: 7 }];
  const groups = Object.groupBy(staff, (s) => s.team);
  return [Object.entries(groups), typeof groups.hasOwnProperty];
};
