// The made-up user who owns everything in the stored databases.
export const account = { name: "keeper", password: "password of the format test" };
export const token = "token-of-the-format-test";
