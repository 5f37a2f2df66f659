// The definitions that the form for a new board starts from.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const profiles = { profile: "user:{member}", profile_fields: ["name", "avatar"] };

export const templates = [
  {
    name: "High scores", mark: "👾", about: "Personal bests of all time, in tiers",
    definition: { keep: "best", tiers: [{ name: "gold", top: "10%" }, { name: "silver", top: "40%" }, { name: "bronze" }], ...profiles },
  },
  {
    name: "Lap times", mark: "🏁", about: "The fastest first, to a thousandth of a second",
    definition: { fields: [{ name: "seconds", order: "asc", decimals: 3 }], keep: "best", ...profiles },
  },
  {
    name: "Daily steps", mark: "👟", about: "Each day’s count, with totals for the week and the month",
    definition: {
      fields: [{ name: "steps" }], keep: "sum", period: { every: "day", zone, grace: "12h" },
      windows: { week: { calendar: "week" }, month: { calendar: "month" } }, ...profiles,
    },
  },
  {
    name: "Trending", mark: "🔥", about: "What is hot now: scores halve every six hours",
    definition: { fields: [{ name: "heat", decimals: 2 }], keep: "sum", half_life: "6h", drop_below: "0.01" },
  },
  {
    name: "League table", mark: "🏆", about: "Points, then goal difference, then goals, by season",
    definition: { fields: [{ name: "points" }, { name: "difference" }, { name: "goals" }], keep: "sum", ranks: "competition", period: { every: "manual" } },
  },
];
