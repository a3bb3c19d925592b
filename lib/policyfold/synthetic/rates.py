"""How often each thing happens. These are plausible guesses, not measurements of a real store."""

# Households: one person, a couple, then a couple with one, two or three children.
HOUSEHOLD_SIZES = (0.50, 0.30, 0.11, 0.06, 0.03)
SAME_SEX_COUPLE = 0.03
PARTNER_KEEPS_SURNAME = 0.20
SECOND_CHILD_IS_TWIN = 0.20
TWINS_NAMED_ALIKE = 0.40
TWINS_CONSECUTIVE_SSNS = 0.50
FIRST_SON_IS_JUNIOR = 0.25
NO_MIDDLE_NAME = 0.12
SSN_FROM_ELSEWHERE = 0.25

# Records of one client: geometric, with a few clients who hold very many.
USUAL_RECORDS = 2.1
LARGE_CLIENT = 0.01
LARGE_CLIENT_MEDIAN_RECORDS = 10
MOST_RECORDS = 200

# Lives, over the years that the store covers.
HOUSEHOLD_MOVES = 0.35
HOUSEHOLD_MOVES_AGAIN = 0.30
MOVE_WITHIN_ZIP = 0.30
CHILD_LEAVES_HOME = 0.50
WOMAN_CHANGES_SURNAME = 0.15
CHANGED_SURNAME_IS_HYPHENATED = 0.15
APARTMENT = 0.25

# What is written on one record.
NICKNAME = 0.08
FIRST_INITIAL_ONLY = 0.015
GOES_BY_MIDDLE_NAME = 0.01
MIDDLE_INITIAL_ONLY = 0.55
FIRST_AND_LAST_SWAPPED = 0.01
SPOUSES_SSN = 0.01
SSN_LAST_FOUR = 0.03
SSN_WITHOUT_HYPHENS = 0.30
DAY_AND_MONTH_SWAPPED = 0.03
AGENTS_ADDRESS = 0.015
RECORDS_PER_AGENT = 10_000
STREET_ABBREVIATED = 0.55
UNIT_LEFT_OFF = 0.15
UNIT_RESPELLED = 0.35
ADDRESS_BLANK = 0.02
ZIP_PLUS_FOUR = 0.05
UPPER_CASE = 0.20
TYPOS = {
    "first_name": 0.04, "middle_name": 0.02, "last_name": 0.05, "ssn": 0.05, "dob": 0.03,
    "street": 0.07, "city": 0.03, "zip": 0.02,
}  # fmt: skip
SECOND_TYPO = 0.15
BLANKS = {
    "first_name": 0.005, "middle_name": 0.35, "last_name": 0.003, "suffix": 0.45, "ssn": 0.10, "dob": 0.05,
    "street": 0.01, "city": 0.01, "state": 0.01, "zip": 0.02,
}  # fmt: skip
FILLERS = {"first_name": 0.002, "middle_name": 0.005, "ssn": 0.02, "dob": 0.01, "street": 0.003, "zip": 0.003}

# The hard cases of a plain store: people first, then records.
SIBLINGS_SHARE_FIRST_NAME = 0.08
COMMUNITY = 0.01
NEIGHBOUR_OF_ONE_NAME = 0.02
ITIN_BEFORE_SSN = 0.005
MAIDEN_NAME_AS_MIDDLE = 0.03
CHILD_ON_HOLDERS_SSN = 0.03
BARE_BIRTH_YEAR = 0.005
YEAR_ERRORS = (0.03, 0.12, 0.7, 0.12, 0.03)  # from two years early to two late
TWO_DIGIT_YEAR = 0.01
TWO_NAMES_IN_FIRST = 0.01
ABBREVIATED_NAME = 0.03
MRS_WITH_HUSBANDS_NAME = 0.005
TITLE = 0.003
DEGREE = 0.003
STOCK_GIVEN_NAME = 0.001
NOT_YET_NAMED = 0.005
JOHN_DOE = 0.0003
SSN_MASKED_WITH_NINES = 0.003
SSN_NEVER_ISSUED = 0.0002
ADDRESS_UNKNOWN = 0.001
UNIT_FIRST = 0.02
RARER_STREET_SPELLING = 0.05

# A book. A tuple has the share of households that take out a first policy, and a second.
AUTO_POLICIES = (0.75, 0.15)
CHILD_DRIVES = 0.6
LIFE_POLICY = 0.3
RELATIVE_IS_BENEFICIARY = 0.7
BENEFICIARY_BLANKS = {"ssn": 0.7, "dob": 0.4, "sex phone": 0.9, "street city state zip": 0.4}
HOME_POLICIES = (0.55, 0.15)
HOME_IS_JOINT = 0.5
HOME_HAS_TAX_ID = 0.5
HOME_HAS_BIRTH_DATE = 0.5
HAS_TRUST = 0.04
HAS_COMPANY = 0.03
SECOND_POLICY_OF_ORGANIZATION = 0.4
BOOK_BLANKS = {"phone": 0.25, "email": 0.5, "license": 0.05, "ein": 0.1, "sex": 0.02}
