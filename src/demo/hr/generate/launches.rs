//! The product launch tracker, the one custom object that the company starts with.
//!
//! The sample team has 37 launches due within 30 days. Five need attention: the three of the report who is out,
//! and two more of low confidence. None is due today or in 31 days, so the figures still hold after midnight.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::json;

use super::Generator;
use crate::demo::hr::MANAGER;
use crate::demo::hr::custom::{CustomObject, Field, FieldType, OWNER, Record};

/// For each of the sample manager's reports: launches due within 30 days, and how many have low confidence.
const UPCOMING: [(usize, usize); 10] = [(4, 0), (3, 1), (4, 0), (5, 1), (3, 0), (4, 0), (2, 0), (4, 1), (5, 0), (3, 0)];
const OTHER_TEAMS_LAUNCHES: usize = 80;

const CONFIDENCE: [&str; 3] = ["Low", "Medium", "High"];
const STAGES: [&str; 6] = ["Discovery", "Design", "Development", "Alpha", "Beta", "Launched"];
const AREAS: [&str; 12] = [
    "Payroll",
    "Benefits",
    "Expenses",
    "Recruiting",
    "Onboarding",
    "Scheduling",
    "Billing",
    "Travel",
    "Devices",
    "Identity",
    "Learning",
    "Surveys",
];
const FEATURES: [&str; 14] = [
    "dashboard",
    "bulk import",
    "mobile app",
    "approvals",
    "audit log",
    "public API",
    "templates",
    "alerts",
    "search",
    "forecasts",
    "exports",
    "assistant",
    "webhooks",
    "self-service",
];

struct Plan {
    owner: String,
    due_in_days: RangeInclusive<i32>,
    confidence: &'static [&'static str],
}

impl Generator {
    pub(super) fn launches(&mut self) {
        let fields = vec![
            Field::new("target_ga__c", FieldType::Date),
            Field::select("level_of_confidence__c", &CONFIDENCE),
            Field::select("current_development_stage__c", &STAGES),
            Field::select("product_area__c", &AREAS),
            Field::new("beta_customers__c", FieldType::Number),
            Field::new("needs_legal_review__c", FieldType::Boolean),
        ];
        let mut object = CustomObject::new("product_launch__c".into(), "Product launch".into(), fields);
        let mut subjects: Vec<_> = AREAS.iter().flat_map(|area| FEATURES.map(|feature| (area, feature))).collect();
        subjects.shuffle(&mut self.rng);

        for (plan, (area, feature)) in self.plans().into_iter().zip(subjects) {
            let due = self.date_within(plan.due_in_days);
            let stage = if due < self.company.today { "Launched" } else { self.pick(&STAGES[..5]) };
            let customers = matches!(stage, "Beta" | "Launched").then(|| self.rng.random_range(3..60));
            let values = [
                ("name", json!(format!("{area} {feature}"))),
                (OWNER, json!(plan.owner)),
                ("target_ga__c", json!(due)),
                ("level_of_confidence__c", json!(self.pick(plan.confidence))),
                ("current_development_stage__c", json!(stage)),
                ("product_area__c", json!(area)),
                ("beta_customers__c", json!(customers)),
                ("needs_legal_review__c", json!(self.rng.random_ratio(1, 5))),
            ];
            let values = values.into_iter().map(|(name, value)| (name.into(), value)).collect();
            let updated_on = self.date_within(-21..=-1);
            object.records.seed(|id| Record::new(id, &object.fields, values, updated_on));
        }
        self.company.objects.push(object);
    }

    fn plans(&mut self) -> Vec<Plan> {
        let (low, confident) = CONFIDENCE.split_at(1);
        let mut plans = Vec::new();
        for (owner, (upcoming, doubtful)) in self.company.reports(MANAGER).zip(UPCOMING) {
            let plan = |due_in_days, confidence| Plan { owner: owner.id.clone(), due_in_days, confidence };
            plans.extend((0..upcoming).map(|n| plan(1..=30, if n < doubtful { low } else { confident })));
            plans.extend([plan(-90..=-2, confident), plan(32..=150, &CONFIDENCE)]);
        }
        let others: Vec<_> = (self.company.people.iter())
            .filter(|person| person.is_active() && !person.reports_to(MANAGER))
            .filter(|person| matches!(person.department.as_str(), "Engineering" | "Product"))
            .map(|person| person.id.clone())
            .collect();
        for _ in 0..OTHER_TEAMS_LAUNCHES {
            let due_in_days = self.pick(&[-60..=-2, 1..=30, 32..=150]).clone();
            plans.push(Plan { owner: self.pick(&others).clone(), due_in_days, confidence: &CONFIDENCE });
        }
        plans.shuffle(&mut self.rng);
        plans
    }
}
