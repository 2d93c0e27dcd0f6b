# Each entry lists the words of one role, between commas. Case, accents, spaces and punctuation do
# not matter, and the longest match wins. Most roles label a figure, a date, a party or a column. A
# weak_ role counts only if nothing better is found. An other_ role labels what is not wanted, such
# as an order's number, and no_name lists words that are not in a company's name. `your` turns a
# label into the buyer's, `carried` marks a sum that is carried over to the next page, and `days`
# follows the days of credit. Each of the twelve months lists its spellings.
grand_total: grand total, invoice total, total invoice, total invoice amount, invoice amount, total invoice value, total amount, total amt, gross total, total gross, gross amount, total gross amount, total incl, total inc, total including, total inclusive, total inclusive of, total with, total after tax, rounded total, total rounded, total after rounding, total after adj, final total, order total, bill total, bill amount, check total, total sale, sale total, total purchase, total price, total charges, total cost, nett total, total credit, credit total, total sales inclusive, total sales incl, total amount incl, total amt incl, amount incl, total bill, total value, total refund, receipt total
total: total, totals, tot, ttl, tl, sum, take out total, eat in total, dine in total
due: amount due, amt due, balance due, total due, total amount due, total payable, amount payable, total amount payable, total amt payable, payable, net payable, to pay, total to pay, amount to pay, please pay, pay this amount, balance, bal, due, balance to pay, outstanding, due payable, amount to be paid, to be paid
net: subtotal, sub total, subttl, sub ttl, subtl, subt, sub, sbtl, net, net total, total net, net amount, net amt, total net amount, net value, net worth, net sales, total excl, total ex, total excluding, total exclusive, amount excl, total sales excluding, total sales excl, total before tax, total without, untaxed amount, taxable amount, taxable value, taxable, tax basis, tax base, tax basis total, base amount, items total, item total, line total, merchandise, food total, total goods, subtotal excl
tax: tax, taxes, txtl, tax total, tax amount, tax amt, total tax amount, sales tax, state tax, local tax, city tax, county tax, food tax, meals tax, vat, vat total, vat amount, value added tax, gst, gst amount, gst amt, gst payable, hst, pst, qst, cgst, sgst, igst, utgst, sst, service tax, gst included in total, total includes gst, includes vat, tax due
cash: cash, tendered, tender, cash tendered, cash tend, amount tendered, amt tendered, tend, cash received, received, cash paid
payment: visa, mastercard, master card, master, amex, american express, discover, maestro, debit, credit card, card, debit card, card payment, eftpos, payment, payments, paid, amount paid, paid amount, total paid, total payment, payment amount, total tendered, prepaid, deposit, paypal, bank transfer
change: change, change due, your change, cash change, change amt, change back, chng, cg
rounding: rounding, rounding adj, rounding adjustment, round off, rounded off, round, round amt, total rounding, adjustment
tip: tip, gratuity, grat
charge: shipping, shipping and handling, handling, freight, delivery, delivery fee, delivery charge, postage, service charge, service chg, svc chg, serv chg, service fee, surcharge, charge total, packing
discount: discount, disc, total discount, discount total, rebate, coupon, allowance total, voucher
other_amount: total qty, total quantity, total items, total item, total number, total no, items sold, item count, total savings, total saving, you saved, savings, total points, points, points balance, previous balance, opening balance, total weight, total hours, suggested, exchange rate, unit price, tax rate, vat rate, card balance, remaining balance, net weight, total pages
including: incl, inc, including, inclusive, included, includes, with
excluding: excl, exc, ex, excluding, exclusive, excluded, without, before
party_name: name
number: invoice no, invoice number, invoice num, invoice nr, invoice id, invoice ref, invoice reference, inv no, inv number, tax invoice no, receipt no, receipt number, bill no, bill number, document no, document number, doc no, credit note no, credit note number, credit memo no, credit no, tax inv no, tax inv, slip no
weak_number: no, number, nr, ref, reference, inv, check, chk, ticket, trans, transaction
other_number: order no, order number, order id, po number, po no, purchase order, customer no, customer number, customer id, account no, account number, account id, billing id, phone no, phone number, tel no, fax no, reg no, registration no, registration number, company no, company number, item no, part no, serial no, table no, vehicle no, card no, your ref, your reference, tracking number, routing number, original invoice, lot no
date: invoice date, date of invoice, date of issue, issue date, issued, issued on, date issued, bill date, billing date, receipt date, document date, credit note date, transaction date, inv date, tax point
weak_date: date, dated, date paid, date time
due_date: due date, date due, payment due, payment due date, due by, due on, pay by, payable by, payable until, due, payable on or before
other_date: delivery date, date of delivery, delivered, ship date, shipping date, date shipped, order date, po date, service date, date of supply, period, billing period, check in, check out, expires, expiry, exp, valid until, valid through, until, before, through, thru, date of birth, start date, end date, next billing date, birth date
days: days
your: your
seller: seller, vendor, supplier, sold by, bill from, billed by, invoice from, from, issued by, remit to, payable to, pay to, merchant, provided by
buyer: buyer, bill to, billed to, invoice to, invoiced to, sold to, customer, customer name, client, billing address, invoice address, recipient, issued to, to, party
recipient: ship to, shipped to, deliver to, delivery address, shipping address, attn, attention, guest name
tax_id: vat id, vat no, vat number, vat reg no, vat registration number, vat registration no, vat identification number, tax id, tax no, tax number, tin, ein, abn, gst no, gst id, gst reg no, gst id no, gstin, gstin uin
invoice: invoice, tax invoice, commercial invoice, proforma invoice, pro forma invoice, bill
credit_note: credit note, credit memo, credit invoice, refund invoice
receipt: receipt, cashier, server, guests, table, register, thank you, come again, cash sale, cash bill, store, terminal, dine in, take out, takeaway
description_column: description, descriptions, item, items, item description, item name, product, products, product name, service, services, details, particulars, article, activity, name, description of goods, goods, desc
quantity_column: qty, quantity, qnty, hours, hrs, units, count, shipped
price_column: unit price, price, rate, unit cost, price per unit, net price, u price, each, cost
amount_column: amount, total, line total, subtotal, sub total, net amount, total price, ext price, extended price, extension, net worth, value, amt, sum
carried: carried forward, brought forward, carried over, continued
legal_form: ltd, limited, llc, llp, inc, incorporated, corp, corporation, co, company, plc, pty, pvt, pte, sdn bhd, bhd, berhad, s b, enterprise, enterprises, trading
no_name: welcome, welcome to, customer copy, merchant copy, copy, original, duplicate, reprint, page, tel, phone, fax, email, www, http, https, thanks, statement, logo, survey, feedback, bank
street: street, st, road, rd, avenue, ave, boulevard, blvd, drive, lane, highway, hwy, suite, floor, po box, jalan
form_label: name, first name, last name, surname, full name, address, city, state, zip, zip code, postcode, country, phone, telephone, fax, email, e mail, date, date of birth, signature, title, company, subject, to, from, cc, re, sex, gender, age, occupation, department, comments, remarks
months: january jan, february feb, march mar, april apr, may, june jun, july jul, august aug, september sept sep, october oct, november nov, december dec
currencies: EUR euro, EUR euros, USD us dollar, USD us dollars, GBP pounds sterling, INR rupees, MYR ringgit
