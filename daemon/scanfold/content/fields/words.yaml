# Label words, by language and meaning. A key may name several meanings. Case, accents, spaces and
# punctuation do not count, and the longest phrase wins. The meanings that are not evident:
#   own, other   the date or number is this document's, or that of something else
#   aside        it is that of an order or a payment, which may be the document's too
#   made_on      leads to a contract's date, within a sentence
#   other_kind   the title of a document of none of our types
#   ..._phrase   is typical of the text of such a document
#   final, part  makes a total the one to pay, or a partial one
#   amount       an amount, not saying of what
#   heading      stands in no sender's name
#   subject      opens the line that says what a letter is about
#   greeting, paper        stands before a shop's name, or after an authority's
#   honorific, addressed   stands before the addressee's name, or after it
#   body         a kind of institution or business
#   debit        says that an account is the payer's
#   filler       may stand in any label
en:
  subject heading: subject, re
  own date: issue date, date of issue, date issued, issued on, receipt date, statement date,
    document date, tax point, date of receipt, transaction date, date paid, date of sale, sale date,
    purchase date, date of purchase
  date: date, dated, date time, time
  made_on: as of, dated this, dated as of, entered into, made this, made on, effective as of,
    effective date, effective on, executed on
  invoice number: invoice no, invoice number, invoice nr, invoice num, invoice id, inv no,
    invoice ref
  own number: document no, document number, doc no, our ref, our reference, bill no, bill number
  number: "no, number, nr, n°, #, id, num"
  heading: contact, confidential, copy, original, page, welcome, thank, thanks, exhibit, draft,
    facsimile, cashier, table, description, report, letter, memo, memorandum, customer copy,
    dine in, take away, take out, server, qty, price, summary, details, notes, terms, duplicate
  final total: grand total, total due, amount due, total amount due, total payable, amount payable,
    total to pay, to pay, invoice total, invoice amount, rounded total, total rounded, net payable,
    nett total, total after rounding, total amount payable, please pay, due payable, balance to pay,
    net amount due, total charges, total charged, total credit, credit total,
    total refund, total now due
  total: total, total amount, ttl, gross total, total gross, gross amount, gross, balance due,
    total paid, amount paid, bal
  part: remainder, subtotal, net, excl, excluding, exclusive, ex, before tax, without, qty, quantity, items,
    item, discount, saving, savings, points, weight, hours, previous, rounding, deposit, due after,
    amount due after, total due after, total amount due after, if paid after, tip, gratuity,
    paid out, paid in, late, net amount, taxable, excluded, saved, you saved, commission, shipping,
    freight, service charge, minimum, unit, spots, round off, exempt, last bill, brought forward
  tax: tax, taxes, vat, gst, sst, hst, sales tax, cgst, sgst, igst, pst
  including: incl, inc, including, inclusive, includes, with, after, included, rounded,
    after rounding, after adj
  payment: cash, card, credit card, visa, mastercard, amex, maestro, paid, payment, debit, credit,
    tendered, tender, tend, received, master, discover, paypal, eftpos
  sender: from, sold by, seller, supplier, vendor, issued by, bill from, service provider, sender,
    remit to, remit address, provided by, billed by, payable to, pay to, merchant,
    make checks payable to
  addressee: to, bill to, billed to, invoice to, sold to, ship to, deliver to, attn, attention,
    customer, client, buyer, billing address, shipping address, delivery address, guest, guest name,
    recipient, cc, bill to address, service to, invoice address, advertiser, agency, customer name,
    prepared for, name address, cardholder, patient
  honorific: mr, mrs, ms, miss, messrs, dr, prof
  salutation: dear, gentlemen, to whom it may concern
  legal_form: ltd, limited, llc, llp, inc, incorporated, corp, corporation, plc, company, co ltd,
    pty ltd, pvt ltd, pte ltd, private limited, lp, l l c, co, pty limited
  body: university, institute, institution, college, school, hospital, clinic, council, association,
    foundation, society, ministry, agency, authority, committee, commission, laboratories, hotel,
    restaurant, cafe, pharmacy, enterprise, enterprises, trading, group, associates, partners,
    city of, county of, cooperative, library, academy, store, stores, market, mart, supermarket,
    shop, bar, grill, diner, pizza, pizzeria, kitchen, bakery, coffee, bistro, hardware, services,
    industries, solutions, consulting, insurance, motors, inn, ministry of
  bank: bank, iban, bic, swift, sort code, bank details
  street: street, road, rd, avenue, ave, lane, drive, boulevard, blvd, floor, suite, po box,
    address, building, place, highway, hwy, way, plaza, square, lot, level, ste, pkwy, parkway
  contact: email, www, telex
  closing: sincerely, yours, very truly yours, regards, kind regards, best regards, cordially,
    respectfully
  invoice date: invoice date, date of invoice, bill date, billing date, invoiced on, billed on
  other: delivery, delivery date, date of delivery, delivered, ship date, shipping date, shipped,
    ordered, birth, date of birth, birth date, born, dob, arrival, arrival date, departure,
    departure date, check in, check out, expiry, expiry date, expires, expiration date, valid,
    until, before, period, service date, date of service, start date, end date, received, since,
    deadline, revised, letter dated, return by, next, previous, prev, last, original, orig, your,
    related, against, applies to, loss, start, end, flight, customer, account, member, card, table,
    room, store, terminal, item, auth, approval, serial, page, po, purchase order, tracking,
    expire, exp, valid until, valid to
  due: due, due date, date due, due on, due by, payable by, pay by, payment due, payment due date,
    payable on, payable until, pay before, please pay by
  aside: printed, print, payment, paid, order, reference, ref, transaction, trans, tran, txn, folio,
    confirmation, created, booking
  invoice: invoice, invoices, tax invoice, vat invoice, commercial invoice, sales invoice, inv,
    bill, fee note
  credit_note: credit note, credit memo, credit memorandum, credit invoice, credit advice,
    refund receipt, cancellation invoice, tax credit note
  reminder: reminder, payment reminder, overdue notice, past due notice, final notice, final demand,
    dunning letter, dunning notice, overdue invoice, demand for payment
  receipt: receipt, rcpt, sales receipt, official receipt, payment receipt, ticket, check, chk,
    slip, cash bill, cash sale, cash sales
  statement: statement, bank statement, account statement, statement of account
  contract: agreement, contract
  form: form, application form, questionnaire, tax return
  other_kind: quotation, quote, estimate, pro forma invoice, proforma invoice, pro forma,
    delivery note, packing slip, packing list, purchase order, order confirmation, sales order,
    payslip, pay slip, earnings statement, certificate
  reminder_phrase: overdue, remains unpaid, still outstanding, not yet received, have not received,
    already paid, please disregard, late fee
  statement_phrase: opening balance, closing balance, beginning balance, ending balance,
    previous balance, new balance, balance brought forward, withdrawals, deposits, statement period,
    minimum payment, credit limit, average balance
  contract_phrase: whereas, hereinafter, the parties, this agreement, by and between,
    in witness whereof, governing law, now therefore
  form_phrase: check one, please print, block capitals, tick, check the box, for office use only,
    omb, first name, last name, applicant, see instructions
  amount: amount, amt, balance, sale, sales, purchase, charge, value
  change: change, change due, cash back
  greeting: remit to, payable to, sold by, welcome to, thank you for shopping at, thank you for shopping with, thanks for visiting,
    thank you for visiting, thank you for choosing, thank you for dining at
  debit: direct debit, debited, your account, your iban, mandate
  phone: tel, telephone, phone, ph, fax, mobile
  tax_id: vat no, vat id, vat number, vat reg, vat registration, gst id, gst id no, gst no, gst reg, gstin,
    reg no, co reg, co no, company no, company reg, registration number, tax id, tax reg, abn, fein,
    tin, uen
  filler: revision, rev, of, the, in, on, at, for, and, is, as, s, this
de:
  subject heading: betreff, betr, betrifft
  own date: belegdatum, ausstellungsdatum, ausgestellt am
  date: datum, vom, uhrzeit
  invoice number: rechnungsnummer, rechnungsnr, rechnung nr, rechnung nummer, rech nr, re nr, rg nr
  own number: belegnummer, belegnr, bonnummer, aktenzeichen, geschäftszeichen, unser zeichen,
    dokumentnummer
  heading: seite, kopie, kundenbeleg, dank, willkommen, geschäftsführer
  final total: gesamtbetrag, rechnungsbetrag, rechnungssumme, gesamtsumme, endbetrag, endsumme,
    zu zahlen, zahlbetrag, bruttobetrag, summe brutto, gesamt brutto, bruttosumme,
    zu zahlender betrag, gutschriftsbetrag
  total: summe, gesamt, gesamtpreis, brutto, insgesamt
  part: zwischensumme, netto, nettobetrag, ohne, exkl, rabatt, skonto, anzahl, menge, übertrag,
    gesamtnetto, nettosumme, nettowert, warenwert, anzahlung, versandkosten, trinkgeld
  tax: mwst, ust, umsatzsteuer, mehrwertsteuer, steuer, steuerbetrag, gesamtsteuerbetrag
  including: inkl, inklusive, mit
  payment: bar, kartenzahlung, kreditkarte, ec karte, girocard, bargeld, gegeben, zahlung,
    zahlungen, bezahlt, karte
  sender: absender, lieferant, verkäufer, rechnungssteller, aussteller, rechnungsersteller
  addressee: an, empfänger, rechnungsempfänger, warenempfänger, käufer, kunde, rechnungsadresse,
    rechnungsanschrift, lieferadresse, lieferanschrift, gast, zahlbar durch
  honorific: herr, herrn, frau, firma, familie
  salutation: sehr geehrte, sehr geehrter
  legal_form: gmbh, mbh, ag, kg, ohg, gbr, ug, e v, e k, eg, gmbh co kg, kgaa, se
  body: universität, hochschule, institut, ministerium, finanzamt, landratsamt, stadtwerke, verein,
    verband, stiftung, apotheke, praxis, kanzlei, klinik, stadt, gemeinde, landkreis, amtsgericht,
    bäckerei, metzgerei, gasthaus, gasthof
  bank: sparkasse, volksbank, bankverbindung
  street: straße, str, platz, weg, allee, postfach, gasse
  contact: hrb
  closing: mit freundlichen grüßen, freundliche grüße, mit besten grüßen, hochachtungsvoll
  invoice date: rechnungsdatum
  other: bis, lieferdatum, lieferung, leistungsdatum, bestelldatum, auftragsdatum, bestellung,
    lieferscheindatum, geburtsdatum, geboren, geb, anreise, abreise, ankunft, gültig, zeitraum,
    leistungszeitraum, eingegangen, stand, schreiben vom, nachricht vom, ihr, ihre, ihrem, ihrer,
    ursprüngliche, letzte, zur, zu, kunden, kundennummer, kundennr, konto, artikel, zimmer, tisch,
    seite, vorherige
  due: fällig, fälligkeit, fällig am, fällig bis, fälligkeitsdatum, zahlbar, zahlbar bis,
    zahlungsziel, zahlungstermin, zu zahlen bis, bis zum, bis spätestens, ohne abzug bis
  aside: bestellnummer, bestellnr, auftragsnummer, auftrag, referenz, referenznummer, druckdatum,
    transaktionsnummer, vorgang
  own: beleg, dokument
  credit_note date: gutschriftsdatum
  credit_note number: gutschriftsnummer, gutschriftsnr, gutschriftnummer
  reminder date: mahndatum
  invoice: rechnung, rechnungs, handelsrechnung, schlussrechnung, teilrechnung, abschlagsrechnung,
    abrechnung, rechnungskopie, beitragsrechnung, jahresrechnung, honorarnote, gebührenrechnung,
    kostenrechnung, honorarrechnung, sammelrechnung, monatsrechnung, endrechnung, stromrechnung,
    anzahlungsrechnung, verkaufsrechnung, jahresabrechnung
  credit_note: gutschrift, rechnungskorrektur, stornorechnung, korrekturrechnung, stornobeleg
  reminder: mahnung, zahlungserinnerung, zahlungsaufforderung, letzte mahnung
  receipt: quittung, bon, kassenbon, kassenbeleg, kassenzettel, kundenbeleg, zahlungsbeleg
  statement: kontoauszug, kreditkartenabrechnung, depotauszug
  contract: vertrag, vereinbarung, mietvertrag, arbeitsvertrag, kaufvertrag, dienstleistungsvertrag,
    rahmenvertrag, werkvertrag, darlehensvertrag
  form: formular, antrag, fragebogen, anmeldung, steuererklärung
  other_kind: angebot, lieferschein, auftragsbestätigung, bestellbestätigung, kostenvoranschlag,
    proformarechnung, gehaltsabrechnung, lohnabrechnung, bescheinigung
  reminder_phrase: zahlungseingang, mahngebühr, mahngebühren, gegenstandslos, überfällig,
    verzugszinsen
  statement_phrase: kontostand, alter saldo, neuer saldo, anfangssaldo, endsaldo, buchungstag,
    wertstellung
  contract_phrase: vertragsparteien, nachfolgend, salvatorische klausel, dieses vertrages,
    dieser vertrag
  form_phrase: bitte ankreuzen, zutreffendes, druckbuchstaben, antragsteller, vorname
  amount: betrag, belastungen
  change: rückgeld, zurück, wechselgeld
  debit: lastschrift, abgebucht, buchen wir, mandatsreferenz, ihrem konto, ihr konto, ihre iban,
    ihre bankverbindung, eingezogen
  phone: telefon, telefax, fon
  tax_id: ust id, ust idnr, ust ident, ustid, steuernummer, steuer nr, st nr, uid,
    umsatzsteuer identifikationsnummer, mwst nr
  filler: der, am, in, zzgl
  greeting: sitz der, sitz der gesellschaft, willkommen bei, willkommen im
fr:
  subject heading: objet
  own date: date d'émission, émise le
  invoice number: facture n°, facture no, n° de facture, n° facture, numéro de facture,
    numéro de la facture
  own number: nos réf
  heading: merci, bienvenue, vente
  final total: total ttc, montant ttc, net à payer, total à payer, à payer, montant dû, total tvac,
    total t t c
  total: montant total, ttc
  part: sous total, ht, hors, remise, acompte
  tax: tva
  payment: carte bleue, carte bancaire, espèces, cb
  sender: expéditeur, fournisseur, vendeur, émetteur
  addressee: destinataire, facturé à, adresse de facturation, adresse de livraison, payable par
  honorific: monsieur, madame, mme
  legal_form: sarl, sas, sasu, s a, eurl, sprl
  body: université, ministère, mairie, pharmacie
  bank: banque
  street: rue, chemin, route, autoroute, quai, impasse, cedex, adresse
  contact: rcs
  closing: cordialement, veuillez agréer
  invoice date: date de facture, date de la facture, date de facturation, date facture
  other: livraison, date de livraison, date de commande, date de naissance, né le, née le, arrivée,
    départ, jusqu'au, période, date de règlement, expiration, votre, précédente, d'origine, commande
  due: échéance, date d'échéance, date limite, avant le, date limite de paiement, à régler avant le
  date: du
  invoice: facture, note d'honoraires
  credit_note: avoir, facture d'avoir, note de crédit
  reminder: relance, rappel, lettre de relance, rappel de paiement, mise en demeure
  receipt: reçu, ticket de caisse, ticket client, quittance
  statement: relevé de compte, relevé bancaire, extrait de compte
  contract: contrat, convention, bail
  form: formulaire, cerfa
  other_kind: devis, bon de commande, bon de livraison, bulletin de paie, bulletin de salaire,
    attestation
  reminder_phrase: impayée, sauf erreur
  statement_phrase: ancien solde, nouveau solde, solde précédent, solde créditeur,
    solde d'ouverture, retraits, dépôts
  contract_phrase: les soussignés, ci après, les parties, présent contrat
  amount: montant
  change: rendu, monnaie
  salutation: madame monsieur, cher monsieur, chère madame
  debit: prélèvement, prélevé
  phone: téléphone
  tax_id: siret, siren, tva intracommunautaire, n° tva
  filler: de, la, le, en, d
es:
  subject heading: asunto
  own date: fecha de emisión, fecha de expedición
  date: fecha
  invoice number: factura n°, factura no, n° factura, n° de factura, no factura, no de factura,
    número de factura, número factura
  own number: folio
  number: número
  heading: gracias
  final total: total a pagar, importe total, total factura, a pagar, saldo adeudado
  part: base, sin, descuento, parcial, base imponible
  tax: iva, cuota iva, impuestos, impuesto, igic
  including: incluido, con
  payment: efectivo, tarjeta
  sender: emisor, proveedor, remitente, datos del emisor
  addressee: cliente, destinatario, facturar a, datos del cliente, receptor
  honorific: sr, sra, señor, señora
  legal_form: s l, s l u, s a u, s a de c v
  body: universidad, ayuntamiento, restaurante, farmacia
  bank: banco
  street: calle, avenida, avda, plaza
  closing: atentamente, un saludo
  invoice date: fecha de factura, fecha factura
  other: fecha de entrega, fecha de nacimiento, llegada, salida, hasta
  due: vencimiento, fecha de vencimiento, fecha límite de pago
  invoice: factura, factura simplificada
  credit_note: nota de crédito, factura rectificativa, nota de abono, factura de abono
  reminder: recordatorio de pago, reclamación de pago, aviso de impago, requerimiento de pago
  receipt: recibo, tique
  statement: extracto, estado de cuenta
  contract: contrato
  form: formulario, solicitud
  other_kind: presupuesto, albarán, nómina
  amount: importe
  change: cambio
  salutation: estimado, estimada, estimados
  phone: teléfono, tlf, telf
  tax_id: cif, nif, rfc
  filler: de, del, simpl
it:
  subject heading: oggetto
  own date: data documento, data di emissione
  date: data, del
  invoice number: fattura n, fattura nr, numero fattura, n fattura
  own number: documento n, numero documento, prot n
  heading: grazie
  final total: totale fattura, totale documento, totale complessivo, totale da pagare,
    netto a pagare
  total: totale
  part: subtotale, imponibile, sconto
  payment: contanti
  sender: mittente, fornitore
  addressee: spett le, spettabile
  legal_form: s r l, s p a, snc
  body: università, comune, ristorante
  bank: banca
  street: via, viale, piazza, corso
  closing: cordiali saluti, distinti saluti
  invoice date: data fattura
  other: consegna, data di nascita, arrivo, partenza
  due: scadenza, data scadenza, data di scadenza
  number: n, numero
  invoice: fattura
  credit_note: nota di credito, nota di accredito
  reminder: sollecito, sollecito di pagamento
  receipt: ricevuta, scontrino, documento commerciale
  statement: estratto conto
  contract: contratto
  form: modulo
  other_kind: preventivo, documento di trasporto
  amount: importo
  tax: imposta, iva
  change: resto
  salutation: gentile, egregio
  tax_id: p iva, partita iva, codice fiscale
pt:
  own date: data de emissão
  invoice number: fatura n°, fatura no, número da fatura
  final total: valor total, total a pagar
  legal_form: lda, ltda
  street: rua
  closing: atenciosamente
  addressee: exmo, exmos, exmo s sr s, adquirente
  sender: fornecedor, emitente
  heading: obrigado
  invoice date: data da fatura
  other: data de entrega, data de nascimento
  due: vencimento, data de vencimento
  date: data
  invoice: fatura, nota fiscal, fatura recibo, fatura simplificada
  credit_note: nota de crédito
  reminder: lembrete de pagamento, aviso de cobrança
  receipt: recibo, cupom fiscal
  statement: extrato
  contract: contrato
  other_kind: orçamento
  tax: iva
  change: troco
  tax_id: nif, nipc, cnpj, contribuinte
nl:
  subject heading: betreft, onderwerp
  invoice number: factuurnummer, factuurnr
  own number: ons kenmerk, bonnummer
  final total: te betalen, totaalbedrag, factuurbedrag, algemeen totaal
  total: totaal
  part: subtotaal, exclusief, korting
  tax: btw
  including: inclusief
  addressee: aan, t a v, factuuradres, afleveradres
  honorific: dhr, mevr, de heer, mevrouw
  legal_form: b v, n v, vof, bvba
  body: gemeente, stichting, universiteit
  street: straat, postbus, laan
  closing: met vriendelijke groet, hoogachtend
  invoice date: factuurdatum
  other: leverdatum, orderdatum, besteldatum, geboortedatum, aankomst, vertrek
  due: vervaldatum, vervaldag, te betalen voor, betalen voor
  date: datum
  number: nummer
  invoice: factuur
  credit_note: creditnota, creditfactuur
  reminder: herinnering, betalingsherinnering, aanmaning
  receipt: kassabon, kwitantie
  statement: rekeningafschrift
  contract: overeenkomst
  form: formulier
  other_kind: offerte, pakbon
  amount: bedrag
  payment: pin, contant
  change: wisselgeld
  salutation: geachte
  debit: incasso, afgeschreven
  phone: telefoon
  tax_id: kvk, btw nr, btw nummer, btw id
pl:
  own date: data wystawienia
  invoice number: faktura nr, faktura vat nr, numer faktury, nr faktury
  final total: do zapłaty, razem do zapłaty
  total: razem, suma, brutto
  tax: ptu
  sender: sprzedawca
  addressee: nabywca, odbiorca
  legal_form: sp z o o
  street: ul
  closing: z poważaniem
  other: data sprzedaży, data dostawy, data urodzenia
  due: termin płatności, termin zapłaty
  invoice: faktura, faktura vat
  credit_note: faktura korygująca, nota kredytowa
  reminder: wezwanie do zapłaty, przypomnienie o płatności, monit
  receipt: paragon, paragon fiskalny
  statement: wyciąg
  contract: umowa
  form: wniosek
  part: netto
  payment: gotówka, karta
  change: reszta
  salutation: szanowni państwo, szanowny panie, szanowna pani
  tax_id: nip, regon
cs:
  own date: datum vystavení, dátum vystavenia
  invoice number: číslo faktury, faktura č, daňový doklad č, faktúra č, faktúra číslo, faktura číslo
  own number: číslo dokladu, doklad č, č dokl
  final total: celkem k úhradě, k úhradě, k platbě, na úhradu, celkom k úhrade
  total: celkem, spolu, celkom
  part: bez, základ, mezisoučet, zaokrouhlení
  tax: dph
  including: včetně, vč
  sender: dodavatel, dodávateľ, prodávající
  addressee: odběratel, odberateľ, kupující, příjemce, zákazník
  legal_form: s r o, spol s r o, a s
  closing: s pozdravem
  other: datum narození, datum dodání
  due: datum splatnosti, dátum splatnosti, splatnost
  date: datum, dátum, dne
  number: č, číslo
  aside: zdanitelného plnění, uskutečnění, variabilní symbol, duzp, objednávka
  invoice: faktura, faktúra, daňový doklad
  credit_note: dobropis, opravný daňový doklad
  reminder: upomínka, upomienka
  receipt: účtenka, paragon, pokladní doklad
  statement: výpis z účtu
  contract: smlouva, zmluva
  form: formulář, žádost
  other_kind: dodací list, nabídka
  amount: částka, cena
  payment: hotovost, hotově, kartou
  salutation: vážený, vážená, vážení
  tax_id: dič, ičo, ič
hr:
  own date: datum izdavanja
  invoice number: broj računa, račun br, račun broj, račun št
  final total: sveukupno, za platiti, za plačilo
  total: ukupno, skupaj
  tax: pdv, ddv
  addressee: kupac
  legal_form: d o o, d d
  invoice date: datum računa
  other: datum isporuke
  due: dospijeće, datum dospijeća, rok plačila, rok plaćanja
  date: datum
  number: br, broj, št
  invoice: račun
  credit_note: odobrenje, knjižno odobrenje, dobropis
  reminder: opomena, opomin
  contract: ugovor, pogodba
  tax_id: oib
hu:
  own date: kelt, kiállítás dátuma
  invoice number: számlaszám, számla sorszáma, sorszám
  final total: fizetendő, végösszeg
  total: összesen
  tax: áfa
  sender: eladó, szállító
  addressee: vevő
  legal_form: kft, zrt, nyrt
  invoice date: számla kelte
  other: teljesítés
  due: fizetési határidő
  invoice: számla
  credit_note: jóváíró számla, sztornó számla
  reminder: fizetési felszólítás, fizetési emlékeztető
  receipt: nyugta
  contract: szerződés
  tax_id: adószám
sv, da, nb:
  date: dato, datum
  invoice number: fakturanummer, fakturanr, faktura nr
  final total: att betala, at betale, å betale, til betaling
  total: sum, totalt, summa, i alt
  part: ekskl, eks
  tax: moms, mva
  legal_form: ab, aps, asa
  closing: med vänlig hälsning, med venlig hilsen, med vennlig hilsen
  invoice date: fakturadatum, fakturadato
  other: leveransdatum, leveringsdato
  due: förfallodatum, förfallodag, forfaldsdato, forfallsdato, betalingsfrist
  invoice: faktura
  credit_note: kreditfaktura, kreditnota
  reminder: påminnelse, betalningspåminnelse, rykker, purring, betalingspåmindelse
  receipt: kvitto, kvittering
  statement: kontoutdrag, kontoudtog, kontoutskrift
  contract: avtal, aftale, avtale
  tax_id: org nr, orgnr, cvr, momsreg nr
fi, et:
  date: päivämäärä, pvm, kuupäev, päiväys
  invoice number: laskun numero, laskunro, arve nr, arve number
  final total: maksettava, tasuda
  total: yhteensä, kokku
  part: veroton
  tax: alv, käibemaks
  legal_form: oy, oyj, oü
  sender: myyjä, müüja
  addressee: ostaja, ostja
  invoice date: laskun päivä, laskun päivämäärä, laskun pvm, arve kuupäev
  other: toimituspäivä
  due: eräpäivä, maksetähtaeg
  invoice: lasku, arve
  credit_note: hyvityslasku, kreeditarve
  reminder: maksumuistutus, meeldetuletus
  receipt: kuitti, kviitung
  statement: tiliote
  contract: sopimus, leping
  tax_id: y tunnus, reg nr, kmkr
tr:
  date: tarih
  final total: genel toplam, ödenecek tutar
  total: toplam
  part: ara toplam
  tax: kdv
  addressee: sayın
  legal_form: ltd şti
  invoice date: fatura tarihi
  due: son ödeme tarihi, vade tarihi
  invoice: fatura
  credit_note: iade faturası
  reminder: ödeme hatırlatması, ihtarname
  receipt: fiş, makbuz
  contract: sözleşme, sözleşmesi
  tax_id: vergi no, vkn
ru, uk:
  own date: дата выставления, дата составления, дата документа
  date: дата, от, від
  invoice number: счет no, счет на оплату no, счет фактура no, рахунок no
  own number: исх no, приказ no, накладная no, акт no
  final total: всего к оплате, итого к оплате, к оплате, до сплати
  total: итого, итог, всего, разом, всього
  part: без, скидка
  tax: ндс, пдв
  including: с, з
  sender: поставщик, продавец, исполнитель, постачальник
  addressee: покупатель, заказчик, плательщик, кому, покупець
  legal_form: ооо, оао, зао, пао, ао, ип, тов
  body: министерство, служба, университет, администрация, агентство, міністерство
  bank: банк
  street: ул, улица, вул
  closing: с уважением, з повагою
  other: дата рождения, дата поставки, дата народження
  due: срок оплаты, оплатить до, сплатити до
  invoice: счет, счет на оплату, счет фактура, рахунок
  credit_note: кредит нота, кредитовое авизо
  reminder: напоминание об оплате, нагадування про оплату
  receipt: чек, кассовый чек, квитанция
  statement: выписка, виписка
  contract: договор, договір
  form: заявление, анкета
  other_kind: приказ, накладная
  change: сдача
  salutation: уважаемый, уважаемая, шановний
  phone: тел
  tax_id: инн, огрн, єдрпоу
ro:
  own date: data emiterii
  invoice number: factura nr, nr factura, număr factură
  final total: total de plată
  sender: furnizor
  addressee: cumpărător
  invoice date: data facturii
  due: data scadenței, scadență, termen de plată
  invoice: factura
  credit_note: factura storno, notă de credit
  reminder: somație de plată, notificare de plată
  receipt: bon fiscal, chitanță
  tax: tva
  tax_id: cui
el:
  own date: ημερομηνία έκδοσης
  date: ημερομηνία
  invoice number: αριθμός τιμολογίου, αρ τιμολογίου
  own number: αριθμός παραστατικού, αρ παραστατικού
  number: αριθμός
  final total: πληρωτέο, γενικό σύνολο
  total: σύνολο
  part: καθαρή, έκπτωση
  tax: φπα
  addressee: πελάτης, προς
  legal_form: α ε, ο ε, επε, ικε
  other: λήξη
  due: ημερομηνία λήξης, πληρωμή έως
  invoice: τιμολόγιο
  credit_note: πιστωτικό τιμολόγιο, πιστωτικό
  reminder: υπενθύμιση πληρωμής
  receipt: απόδειξη
  contract: σύμβαση
  phone: τηλ
  tax_id: αφμ
bg:
  own date: дата на издаване
  invoice number: фактура no
  final total: сума за плащане
  total: общо
  tax: ддс
  sender: доставчик
  addressee: получател
  legal_form: оод, еоод
  due: падеж, срок за плащане
  invoice: фактура
  credit_note: кредитно известие
  reminder: напомняне за плащане
  tax_id: еик
lt, lv:
  own date: išrašymo data
  date: datums
  invoice number: rēķins nr
  final total: mokėti, kopā apmaksai
  total: iš viso, kopā
  tax: pvn, pvm
  sender: pardavėjas, piegādātājs
  addressee: pirkėjas, saņēmējs
  legal_form: uab, sia
  invoice date: rēķina datums
  due: apmokėti iki, apmaksas termiņš
  invoice: sąskaita faktūra, pvm sąskaita faktūra, rēķins
  credit_note: kreditinė sąskaita, kreditinė sąskaita faktūra, kredītrēķins
  reminder: priminimas, atgādinājums
ms, id:
  date: tarikh, tanggal
  total: jumlah
  legal_form: sdn bhd, bhd, berhad, s/b
  street: jalan, jln, taman, tmn, lorong, bandar, persiaran
  invoice: invois, faktur
  credit_note: nota kredit
  reminder: peringatan pembayaran
  receipt: resit, kwitansi
  payment: tunai
  body: kedai, restoran, syarikat, perniagaan
zh:
  subject heading: 主旨, 事由
  own date: 开票日期, 開票日期, 发文日期, 發文日期, 开立日期, 開立日期, 账单日期, 签发日期,
    制表日期, 製表日期, 签订日期, 簽訂日期, 交易时间, 交易時間, 结账时间, 单据日期
  date: 日期, 时间, 時間
  invoice number: 发票号码, 發票號碼, 发票号, 发票编号, 發票編號, 請款單號, 请款单号
  own number: 单号, 單號, 单据号, 单据编号, 账单号, 收据号, 收据编号, 收據編號, 小票号, 流水号,
    文号, 发文字号, 發文字號
  statement number: 对账单号, 對帳單號
  other_kind number: 送货单号, 送貨單號, 报价单号, 報價單號
  number: 编号, 編號, 号码, 號碼
  heading: 欢迎, 歡迎, 谢谢, 通知, 正本, 副本, 收银, 监制
  paper: 函, 文件, 公告, 書函, 令
  final total: 价税合计, 價稅合計, 总计, 總計, 应付, 應付, 应收, 應收, 应付金额, 總金額, 总金额,
    實付, 实付, 本期应缴, 應繳金額, 應繳總金額, 小写, 小寫
  total: 合计, 总额, 總額, 实收, 實收, 合計
  part: 小计, 小計, 数量, 數量, 件数, 优惠, 折扣, 不含税, 未稅, 銷售額
  tax: 税额, 稅額, 營業稅, 税金, 稅金, 應稅, 零稅率, 免稅
  including: 含税, 含稅
  payment: 现金, 微信, 支付宝, 現金, 信用卡
  sender: 销售方, 销售方信息, 销方, 賣方, 卖方, 供应商, 供應商, 开票单位, 收款单位, 发件人,
    發文機關, 營業人, 销货单位
  addressee: 购买方, 购买方信息, 购方, 買方, 买方, 買受人, 客户, 客戶, 受文者, 收件人, 付款单位, 致,
    购货单位
  addressed: 先生, 女士, 台启, 收
  salutation: 贵公司, 貴公司, 本公司, 我公司, 尊敬的, 敬啟者
  name: 名称, 名稱
  legal_form: 公司, 有限公司, 股份有限公司, 有限责任公司
  body: 事务所, 大学, 大學, 医院, 醫院, 中心, 政府, 委员会, 委員會, 协会, 協會, 酒店, 饭店, 餐厅,
    超市, 店, 局, 办公室, 办公厅
  bank: 开户行, 银行, 銀行
  street: 地址
  invoice date: 发票日期, 發票日期, 請款日期, 请款日期
  other: 截止, 截止日期, 期限, 有效期, 出生, 出生日期, 交货日期, 交貨日期, 送货日期, 付款日期, 入住,
    入住日期, 离店, 离店日期, 订单日期, 发货日期, 印发, 原, 上期, 发票代码, 机器编号, 校验码, 卡号,
    桌号, 设备, 网点, 对应, 蓝字
  due: 到期日, 到期日期, 繳費期限, 缴费期限, 付款期限, 付款截止日期, 最后付款日, 繳款期限,
    繳款截止日, 付款到期日, 缴费截止日期, 繳費截止日期, 缴费截止日, 繳費截止日
  aside: 打印, 列印, 订单号, 訂單編號, 订单编号
  invoice: 发票, 發票, 电子发票, 普通发票, 专用发票, 統一發票, 電子發票, 請款單, 请款单,
    账单, 帳單, 繳費通知單, 缴费通知单, 電子發票證明聯
  credit_note: 红字发票, 红字, 销项负数, 负数发票, 折讓證明單, 折讓單, 贷项通知单, 貸項通知單,
    贷记单
  reminder: 催款函, 催款通知, 催款通知书, 催缴通知, 催繳通知, 催繳通知書, 付款提醒
  receipt: 收据, 收據, 小票, 结账单, 预结单, 消费单, 销售单, 凭证
  statement: 对账单, 對帳單, 結單, 月結單, 交易明细
  contract: 合同, 合同书, 协议, 协议书, 合約, 合約書, 契約書, 協議書
  form: 申请表, 申請表, 登记表, 登記表
  other_kind: 报价单, 報價單, 送货单, 送貨單, 采购订单, 形式发票, 工资条
  reminder_phrase: 逾期, 尚未支付, 尚未收到
  statement_phrase: 期初余额, 期末余额, 承前結餘, 結餘, 上期余额
  contract_phrase: 甲方, 乙方, 本合同, 本协议, 违约
  amount: 金额, 金額
  change: 找零, 找續
  closing: 此致, 特此函告, 特此通知, 顺颂商祺
  phone: 电话, 電話, 传真, 傳真
  tax_id: 统一编号, 統一編號, 統編, 纳税人识别号, 统一社会信用代码, 税号
ja:
  subject heading: 件名
  own date: 発行日, 発行年月日, 領収日, 作成日, 見積日, 発行年月, 取引日
  date: 日付, 日時
  invoice number: 請求書番号, 請求番号, 請求書no, 請求no
  own number: 領収書番号, 伝票番号, 伝票no, 文書番号, 取引番号, 発行番号, 書類番号
  number: 番号
  heading: ありがとう, いらっしゃいませ, お知らせ, 担当
  final total: 請求金額, 請求額, 合計金額, 税込合計, 総合計, 総額, 領収金額, 見積金額, 支払金額,
    お会計, 今回請求額, 今回御請求額, 税込金額, 返金額, 返還金額, 未払金額
  total: 合計, お買上計, お買上げ計
  part: 税抜, 対象, 点数, 値引, 前回, ポイント, 小計, 繰越, 源泉徴収
  tax: 消費税, 税額, 外税, 内税, 消費税等, 消費税額, 税
  including: 税込
  payment: 現金, クレジット, お預り, お預かり
  greeting: 発行者
  sender: 発行者, 発行元, 請求元, 差出人
  addressee: 宛先, 請求先, 宛名, 納品先
  addressed: 御中, 様, 殿, 各位
  salutation: 拝啓, 貴社, 弊社
  legal_form: 株式会社, 有限会社, 合同会社, (株), (有), 社団法人, 財団法人, 医療法人
  body: 病院, 事務所, 市役所, 商店, 組合
  bank: 振込先
  street: 住所, 丁目
  invoice date: 請求日, 請求年月日, 請求書発行日
  other: 納期, 納品日, 生年月日, 有効期限, 注文日, 締日, 期間, 支払日, 利用期間, 前回, 元, お客様,
    お客さま, 会員, 口座, 注文, レジ
  due: 支払期限, 支払期日, 振込期限, 振込期日, 期日, 引落日, 振替日, 納付期限, 支払い期限, 入金期限,
    入金期日, 支払い期日, 支払予定日, 振込予定日, 引落予定日
  invoice: 請求書, 適格請求書
  credit_note: 返還請求書, 適格返還請求書, 赤伝, 赤伝票, 返金明細書, クレジットノート, 返品伝票
  reminder: 督促状, 催促状, 催告書, 支払いのお願い
  receipt: 領収書, 領収証, レシート
  statement: 取引明細書, 利用明細書, 入出金明細, 残高証明書
  contract: 契約書, 覚書
  form: 申込書, 申請書, 届出書
  other_kind: 見積書, 納品書, 注文書, 発注書, 給与明細
  reminder_phrase: 行き違い, 入金の確認, 未払い
  statement_phrase: 差引残高, 繰越残高
  contract_phrase: 本契約, 甲は, 乙は
  amount: 金額
  change: お釣, おつり, 釣銭
  closing: 敬具
  phone: 電話, 電話番号
  tax_id: 登録番号
  filler: ご, 御, お, 内, 兼, 発行
ko:
  subject heading: 제목
  own date: 발행일, 발행일자, 작성일, 작성일자, 발급일, 발급일자, 거래일시, 거래일자, 시행일자,
    판매일, 매출일, 매출일자, 결제일시, 승인일시
  date: 일자, 날짜, 일시
  invoice number: 청구서번호, 청구번호, 송장번호, 계산서번호, 문서번호
  own number: 영수증번호, 거래번호, 전표번호, 일련번호, 주문번호, 시행
  number: 번호
  heading: 감사합니다, 고객용, 대표자, 대표
  final total: 합계금액, 총합계, 청구금액, 결제금액, 총금액, 받을금액, 납부금액, 총액, 결제대상금액,
    미납금액, 미수금액
  total: 합계, 총계
  part: 소계, 공급가액, 과세, 면세, 할인, 수량, 물품가액
  tax: 부가세, 세액, 부가가치세, 부가세액
  including: 포함
  payment: 현금, 신용카드, 카드, 결제, 승인금액, 받은금액
  sender: 공급자, 임대인, 발신, 가맹점명, 매장명, 발행처, 판매자
  addressee: 공급받는자, 수신, 수신자, 임차인, 받는분, 고객명
  addressed: 귀하, 귀중, 님
  salutation: 귀사
  name: 상호, 상호명, 법인명, 회사명, 업체명, 상호 법인명
  legal_form: 주식회사, 유한회사, (주), 사단법인, 재단법인
  body: 대학교, 병원, 협회, 공단, 식당, 약국, 시청, 구청
  bank: 은행, 입금계좌
  street: 주소
  invoice date: 청구일, 청구일자
  other: 납기, 납품일, 납품일자, 배송일, 생년월일, 유효기간, 기간, 접수, 당초, 전월, 카드번호, 계좌,
    가맹점, 고객번호
  due: 납부기한, 지급기한, 결제기한, 납기일, 만기일, 입금기한, 지불기한
  aside: 승인번호, 주문
  invoice: 청구서, 세금계산서, 전자세금계산서, 계산서, 인보이스, 고지서
  credit_note: 대변전표, 크레딧노트, 환불영수증, 취소영수증, 반품전표
  reminder: 독촉장, 최고장, 납부독촉, 미납안내, 독촉, 독촉의 건
  receipt: 영수증, 매출전표, 현금영수증
  statement: 거래내역서, 거래내역조회, 이용대금명세서
  contract: 계약서, 협약서
  form: 신청서, 신고서
  other_kind: 견적서, 거래명세서, 거래명세표, 발주서, 급여명세서
  reminder_phrase: 미납, 연체
  contract_phrase: 본 계약, 갑은, 을은
  amount: 금액
  filler: 금
  change: 거스름돈
  phone: 전화, 전화번호
  tax_id: 사업자번호, 사업자등록번호, 등록번호, 사업자
