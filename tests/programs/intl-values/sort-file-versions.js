async () => {
  const files = ["report10.pdf", "Report2.pdf", "report1.pdf", "v1.10.0", "v1.9.3", "report02.pdf"];
  return [
    files.toSorted((a, b) => a.localeCompare(b, undefined, { numeric: true, sensitivity: "base" })),
    files.toSorted((a, b) => a.localeCompare(b, ["en-u-kn-true"])),
  ];
};
