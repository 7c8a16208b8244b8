async () => {
  return ["employeeID", "HTTPStatusCode", "line2Total"].map((f) =>
    f
      .split(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/)
      .join("_")
      .toLowerCase(),
  );
};
