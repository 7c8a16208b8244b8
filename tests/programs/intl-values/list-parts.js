async () => {
  return new Intl.ListFormat("en", { style: "short" }).formatToParts(new Set(["Legal", "Finance", "IT"]));
};
