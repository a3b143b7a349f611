# How much each piece of evidence speaks for a candidate; evidence.py says how they are added up.
# The first number was set by hand. A second one, which is then used, was fitted by bench/fields.py.
date:
  any: [-1, -0.5]
  named: [3, 3.0]  # as "Invoice date"
  labelled: [3, 3.1]  # as "Date"
  aside: [0.5, 0.7]  # as "Printed on" or "Order date"
  other_label: [-4, -3.7]
  unknown_label: [-1, -0.8]  # as "Date of the meeting"
  opens_contract: [5, 5.0]
  alone: [1.5, 1.5]  # with no label, or after a place
  with_time: [1.5, 1.8]
  in_head: [1, 1.4]
  first: [1, 1.4]
  only: [1.5, 1.5]
  repeated: [0.5, 0.4]
  on_slip: [1, 1.4]
  older: [-4, -4.0]  # than another date on a reminder or a credit note, which quotes its invoice's
  in_sentence: [-3, -3.0]
  in_range: [-4, -3.8]
  in_table: [-1.5, -1.5]
  later_page: [-2, -2.0]
number:
  any: [-2, -1.8]
  says_number: [2, 1.3]
  names_document: [3, 2.6]  # as "Receipt" or "Our ref"
  names_invoice: [2.5, 2.0]
  official: [5, 5.0]
  bare_on_bill: [1.5, 1.5]  # as "No." on an invoice or a receipt
  aside: [-0.5, -0.3]  # as "Order no."
  unknown_label: [-1, -0.8]
  label_above: [-1, -0.9]
  after_other_value: [-3, -3.0]
  words_follow: [-2, -2.0]
  short: [-2, -2.1]
  repeated: [1, 0.9]
  in_head: [0.5, 0.7]
  later_page: [-2, -2.0]
total:
  any: [-3, -2.3]
  total_label: [4, 4.1]
  final_label: [2, 2.2]  # as "Amount due"
  loose_label: [2, 2.0]  # as "Amount", or "Total" among words that we do not know
  paid: [1.5, 1.6]
  only_a_part: [-1.5, -1.1]
  net_plus_tax: [2, 1.9]
  column_sum: [1.5, 2.0]
  cash_less_change: [2.5, 2.5]
  handed_over: [-3, -3.0]
  tax_is_added: [-2, -2.0]
  largest: [1.5, 1.9]
  repeated: [1, 1.4]
  large_print: [0.5, 0.8]
  rounded_later: [-4, -3.8]
  larger_total: [-1, -1.2]
  bare_number: [-1.5, -1.7]
sender:
  any: [-4, -3.4]
  labelled: [6, 5.9]
  legal_form: [3, 2.2]
  kind_of_business: [1.5, 1.9]
  fits_domain: [2.5, 2.7]
  in_head: [2, 2.6]
  heads_slip: [2, 2.5]
  heads_page: [1.5, 0.6]
  largest_in_head: [1.5, 1.6]  # and a business, or above an address; a headline is neither
  registered: [2.5, 2.0]  # its number in the register follows
  firm_heads: [1.5, 0.7]
  firm_in_foot: [1.5, 1.5]
  address_in_line: [2, 2.0]
  return_address: [3.5, 3.5]  # in one small line, for the envelope's window
  address_below: [1, 1.2]
  repeated: [1, 1.3]
  signs: [3.5, 3.5]
  other_party: [3.5, 3.5]  # a firm on a Chinese, Japanese or Korean page that is addressed to another
  in_window: [-2.5, -2.1]
  named_as_addressee: [-4, -4.0]
  within_address: [-2, -2.0]
  payees_bank: [-3, -3.0]
  beside_figures: [-2, -1.8]
  is_address: [-3.5, -3.5]
  label_words: [-3, -3.0]
  only_known_words: [-3, -3.1]
  sentence: [-2, -2.0]
  misread: [-2, -2.2]
  very_short: [-1.5, -1.4]
type:
  any: [-3]
  title: [4.5]
  large_title: [1.5]
  numbered: [3.5]  # as "Invoice no."
  mentioned: [1.5]
  typical_phrase: [1]
  typical_phrases: [4]
  bill_with_sums: [1.5]
  invoice_with_terms: [1]
  till_slip: [6]
  named_by_till: [-5]
  only_cited: [-8]
  salutation: [5]
  closing: [2]
  letter_is_bill: [-3]  # it has sums, or the title of a reminder or a credit note
tax:
  any: [-3]
  labelled: [2.5]
  net_is_printed: [2.5]
  fits_rate: [3]
  fits_usual_rate: [2]  # where the page gives none
  of_one_item: [-1.5]  # it stands in a table's column
  zero_and_alone: [2]
  rates_add_up: [6]
due:
  any: [0.5]
  whole_label: [3]
  names_amount: [1.5]
  other_label: [-3]
  with_discount: [-3]
  last_of_terms: [0.5]  # the last of several dates in the terms of payment
iban:
  any: [3]  # its check digits are right
  is_debited: [-8]
