async () => {
  const had = new Set(["crm", "erp", "wiki", "vpn"]),
    needs = new Set(["vpn", "crm", "git"]);
  return [
    ...["union", "intersection", "difference", "symmetricDifference"].map((op) => [...had[op](needs)]),
    had.isSupersetOf(needs),
    had.isSubsetOf(needs),
    had.isDisjointFrom(needs),
  ];
};
